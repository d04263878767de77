package egress

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, hosts ...string) List {
	t.Helper()
	list, err := Parse(hosts)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestAListAllowsOnlyItsHosts(t *testing.T) {
	list := mustParse(t, " Shop.Example. ", "*.cdn.example:443", "bücher.example", "192.0.2.1:8080", "[2001:db8::1]")
	for address, want := range map[string]bool{
		"shop.example:80": true, "SHOP.example.:443": true, "www.shop.example:443": false, "shop.example.evil.test:443": false, "myshop.example:80": false,
		"a.cdn.example:443": true, "a.b.cdn.example:443": true, "cdn.example:443": false, "evilcdn.example:443": false, "a.cdn.example:80": false,
		"xn--bcher-kva.example:443": true,
		"192.0.2.1:8080":            true, "[::ffff:192.0.2.1]:8080": true, "192.0.2.1:80": false, "[2001:db8:0::1]:443": true,
	} {
		if target, err := parseEntry(address); err != nil || list.allows(target) != want {
			t.Errorf("%s: want %t; %v", address, want, err)
		}
	}
}

func TestANameMayLeadToALocalAddressOnlyIfThatIsListed(t *testing.T) {
	list := mustParse(t, "shop.example", "localhost", "127.0.0.1:8080", "169.254.7.7")
	for address, want := range map[string]bool{
		"192.0.2.1:443": true, "10.0.0.1:443": true, "127.0.0.1:8080": true, "[::ffff:127.0.0.1]:8080": true, "169.254.7.7:80": true,
		"127.0.0.1:80": false, "127.8.9.1:8080": false, "[::1]:8080": false, "[::ffff:127.0.0.1]:80": false, "0.0.0.0:8080": false, "[::]:80": false,
		"169.254.169.254:80": false, "[::ffff:169.254.169.254]:80": false, "[fe80::1%eth0]:80": false,
	} {
		if list.allowsResolved(netip.MustParseAddrPort(address)) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
}

func TestABadEntryIsNamed(t *testing.T) {
	for _, host := range []string{
		"", "*", "*.", "a.*.example", "*example.com", "https://shop.example", "shop.example/cart", "10.0.0.0/8", "shop.example:0", "shop.example:http",
		"a b", "user@shop.example", "a..b", "*.0.0.1", "2130706433", "0x7f.0x1", strings.Repeat("a.", 200) + "test",
	} {
		if _, err := Parse([]string{"good.example", host}); err == nil || !strings.Contains(err.Error(), host[:min(len(host), 50)]) {
			t.Errorf("%q: %v", host, err)
		}
	}
}

// FuzzIntersect checks that a narrowed list allows just what both of its sources do.
func FuzzIntersect(f *testing.F) {
	f.Add("*.a.test", "*.b.a.test:443", "c.b.a.test:443")
	f.Add("a.test:80", "a.test:443", "a.test:80")
	f.Add("::1", "[::1]:80", "[::1]:80")
	f.Fuzz(func(t *testing.T, first, second, address string) {
		entries, err := Parse([]string{first, second, address})
		if err != nil {
			return
		}
		if again := mustParse(t, entries.Strings()...); !slices.Equal(again, entries) {
			t.Errorf("%v reads back as %v", entries, again)
		}
		a, b, target := entries[:1], entries[1:2], entries[2]
		if a.Intersect(b).allows(target) != (a.allows(target) && b.allows(target)) {
			t.Errorf("%v and %v give %v, which is wrong for %v", a, b, a.Intersect(b), target)
		}
	})
}

func TestACloudsMetadataNeedsListing(t *testing.T) {
	for address, want := range map[string]bool{
		"169.254.169.254:80": true, "[::ffff:169.254.170.2]:80": true, "[fd00:ec2::254]:80": true, "[fe80::a9fe:a9fe%eth0]:80": true, "100.100.100.200:80": true,
		"169.254.169.254:53": false, "127.0.0.1:80": false, "10.0.0.1:80": false, "[2001:db8::1]:443": false,
	} {
		if got := NeedsListing(netip.MustParseAddrPort(address)); got != want {
			t.Errorf("%s: %t", address, got)
		}
	}
}
