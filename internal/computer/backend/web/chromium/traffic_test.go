package chromium

import "testing"

func TestAPageDoesNotWaitForAWorkersScript(t *testing.T) {
	for loader, want := range map[string]bool{"a document's": true, "": false} {
		s := &session{tab: &Tab{}}
		s.tab.top = s
		s.applyTraffic("Network.requestWillBeSent", &event{Type: "Script", trafficEvent: trafficEvent{LoaderID: loader}})
		if got := s.tab.isLoading(); got != want {
			t.Errorf("with the loader %q, the page is loading: %t", loader, got)
		}
	}
}
