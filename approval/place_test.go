package approval_test

import (
	"testing"

	"github.com/deskhand-engine/deskhand/approval"
)

func TestARuleNarrowsToASiteOrAnApp(t *testing.T) {
	shop := approval.Place{App: "Chromium", Site: "https://shop.example"}
	unknown := approval.Place{App: "Firefox", Site: approval.UnknownSite}
	for _, c := range []struct {
		where          string
		at             approval.Place
		allows, denies bool
	}{
		{"https://shop.example", shop, true, true},
		{"HTTPS://Shop.Example:443/", shop, true, true},
		{"shop.example", shop, true, true},
		{"https://*.example", shop, true, true},
		{"chromium", shop, true, true},
		{"http://shop.example", shop, false, false},
		{"https://shop.example:8443", shop, false, false},
		{"https://shop.example", approval.Place{Site: "https://shop.example.evil.test"}, false, false},
		{"https://shop.example", approval.Place{App: "https://shop.example"}, false, false},
		{"mousepad", approval.Place{App: "Chromium", Site: "http://mousepad"}, false, false},
		{"https://shop.example", unknown, false, true},
		{"mousepad", unknown, false, false},
		{"*", approval.Place{}, false, false},
	} {
		rules := []string{"cua:commit@" + c.where}
		allow, deny := approval.Policy{Allow: rules}, approval.Policy{Deny: rules}
		if err := deny.Validate(); err != nil {
			t.Error(err)
		}
		if allow.AllowsAt(approval.CommitKey, c.at) != c.allows || deny.DeniesAt(approval.CommitKey, c.at) != c.denies {
			t.Errorf("%+v does not hold", c)
		}
		if allow.Allows(approval.CommitKey) || deny.Denies(approval.CommitKey) {
			t.Errorf("%s holds everywhere", rules)
		}
	}
}

func TestARuleThatNamesNoPlaceIsAnError(t *testing.T) {
	for _, rule := range []string{"cua:commit@", "cua:commit@https://shop.example/pay", "cua:commit@shop.example/pay", "cua:comit@mousepad", "cua:commit@htps://shop.example"} {
		if (&approval.Policy{Deny: []string{rule}}).Validate() == nil {
			t.Errorf("%q was accepted", rule)
		}
	}
}
