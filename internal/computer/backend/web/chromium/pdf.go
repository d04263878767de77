package chromium

import (
	"context"
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"

	"github.com/deskhand-engine/deskhand/internal/computer/settle"
)

// copyPDF has the browser's viewer select all its text, and returns that.
const copyPDF = `(async () => {
  const viewer = document.querySelector('pdf-viewer');
  if (viewer?.loadProgress_ !== 100) return null;
  viewer.pluginController_.selectAll();
  const {selectedText} = await viewer.pluginController_.getSelectedText();
  return selectedText.slice(0, 1 << 21);
})()`

// readPDF reads the document of a tab that shows one. Its viewer is in a frame of the browser's own.
func (t *Tab) readPDF(ctx context.Context) (text string, complete bool, err error) {
	var copied *string
	settle.Until(ctx, t.top.options.Patience, func() bool {
		for _, s := range t.sessions() {
			result, err := call(ctx, s, runtime.Evaluate, runtime.EvaluateParams{Expression: copyPDF, AwaitPromise: new(true), ReturnByValue: new(true)})
			if err == nil && result.Result != nil && jsonv2.Unmarshal(result.Result.Value, &copied, lenient) == nil && copied != nil {
				return true
			}
		}
		return false
	})
	if copied == nil || *copied == "" {
		return "", false, Refusal(`the PDF gives no text, as a scan or a locked one does not; capture it with mode "vision"`)
	}
	return strings.ReplaceAll(*copied, "\r\n", "\n"), len(*copied) < 1<<21, nil
}
