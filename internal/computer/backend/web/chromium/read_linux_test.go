package chromium_test

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/colornames"
)

func TestTextThatNobodyCouldSeeIsLeftOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const picture = `<svg width=300 height=40 style="position:absolute"><rect width=300 height=40 fill=navy /></svg>`
	under := func(markup, cover string) string {
		return `<div style="position:relative;display:flow-root">` + markup + `<div style="position:absolute;inset:0;` + cover + `"></div></div>`
	}
	hidden := []string{
		`<p style="font-size:0">@</p>`, `<p style="font-size:1px">@</p>`, `<p style="transform:scale(0.01)">@</p>`,
		`<p style="color:#fff">@</p>`, `<p style="color:#fdfdfd">@</p>`, `<div style="background:#123"><p style="color:#123">@</p></div>`,
		`<p style="color:transparent">@</p>`, `<p style="color:rgba(0,0,0,0.02)">@</p>`, `<p style="-webkit-text-fill-color:transparent">@</p>`,
		`<p style="color:oklch(0.5 0.1 20 / 0)">@</p>`, `<p style="color:oklch(0.5 0.1 20);background:oklch(0.5 0.1 20)">@</p>`,
		`<div style="opacity:0.2"><p style="opacity:0.1">@</p></div>`, `<p style="opacity:0">@</p>`, `<p style="filter:opacity(0)">@</p>`,
		`<p style="position:absolute;left:-999px">@</p>`, `<p style="position:absolute;top:-500px">@</p>`, `<p style="text-indent:-9999px">@</p>`,
		`<p style="position:absolute;left:20000px">@</p>`, `<p style="position:absolute;top:99999px">@</p>`, `<p style="position:fixed;top:120vh">@</p>`,
		`<div style="overflow:auto;position:relative">.<p style="position:absolute;left:-999px">@</p></div>`,
		`<p style="position:absolute;clip:rect(0,0,0,0)">@</p>`, `<p style="clip-path:inset(50%)">@</p>`, `<p style="clip-path:circle(0)">@</p>`,
		`<p style="width:1px;height:1px;overflow:hidden">@</p>`, `<div style="height:20px;overflow:hidden">.<br><br><span>@</span></div>`,
		`<svg height=20><text y=15 fill=white>@</text></svg>`, `<a href=x style="position:absolute;left:-999px">@</a>`,
		`<div contenteditable>.<span style="font-size:0">@</span></div>`, `<button>.<span style="font-size:0">@` + strings.Repeat(" and so on", 9) + `</span></button>`,
		under(`<p>@</p>`, "background:#fff"), under(`<p style="overflow:auto">@</p>`, "background:teal"),
	}
	shown := []string{
		`<p style="color:#ccc">@</p>`, `<p style="font-size:7px">@</p>`, `<p style="color:#fff;background:#123">@</p>`, `<p style="color:#fff;text-shadow:0 0 2px #000">@</p>`,
		`<p style="color:#fff;background:linear-gradient(red,blue)">@</p>`, `<p style="color:transparent;background:linear-gradient(red,blue) text">@</p>`,
		`<div>` + picture + `<p style="position:relative;color:#fff">@</p></div>`, `<p style="color:#fff;background:oklch(0.5 0.1 20)">@</p>`,
		`<div style="height:20px;overflow:auto">.` + tall + `@</div>`, `<div style="overflow:auto;white-space:nowrap">` + strings.Repeat("wide ", 300) + `<b>@</b></div>`,
		`<div style="height:0;overflow:hidden"><p style="position:fixed;top:0;right:0">@</p></div>`, `<p style="margin-top:9000px">@</p>`,
		`<button><span style="position:absolute;clip:rect(0,0,0,0)">@</span>×</button>`, `<button aria-label="@">×</button>`,
		under(`<p>@</p>`, "background:#fff8"), under(`<p>@</p>`, "background:teal;opacity:0.5"), under(`<p>@</p>`, "background:teal;left:20px"),
		under(`<p>@</p>`, "background:#eee;z-index:-1"), under(`<p>@</p>`, "background:yellow;mix-blend-mode:multiply"),
	}
	var html string
	for i, markup := range append(hidden, shown...) {
		html += strings.Replace(markup, "@", fmt.Sprintf("marker%d-", i), 1)
	}
	r.run("on a light page", html, func(r *rig) {
		text, _ := r.whole()
		for i, markup := range append(hidden, shown...) {
			marker := fmt.Sprintf("marker%d-", i)
			if listed, read := strings.Contains(r.listing(), marker), strings.Contains(text, marker); listed != (i >= len(hidden)) || read != listed {
				r.Errorf("listed %t and read %t: %.150s", listed, read, markup)
			}
		}
		if notes, want := r.page.Caveats(true), fmt.Sprintf("left out: %d hidden texts", len(hidden)); len(notes) != 1 || !strings.HasPrefix(notes[0], want) || r.page.Caveats(true) != nil {
			r.Errorf("the notes are %q, want %q once", notes, want)
		}
	})
	r.run("under a bar, a menu and a sheet", `<p>Scrolls out</p><div style="position:fixed;top:0;left:0;width:100%;height:50px;background:#eee"></div>
		<button style="margin-top:60px" onclick="menu.hidden = false">Open</button><div style="position:relative">Seen before<div id=menu hidden style="position:absolute;inset:0;background:#eee"></div></div>
		<button onclick="sheet.hidden = false; late.textContent = 'Never seen'">Cover</button><p id=late></p><div id=sheet hidden style="position:fixed;inset:0;background:#fff"></div>`+tall, func(r *rig) {
		r.sends(r.click("Open"))
		r.read()
		r.sends(r.click("Cover"))
		if got := r.read().Text(); !strings.Contains(got, "Scrolls out") || !strings.Contains(got, "Seen before") || strings.Contains(got, "Never seen") {
			r.Errorf("got %q", got)
		}
	})
	r.run("on a dark one", `<style>html { color-scheme: dark }</style>Light<p style="color:#111">Dark`, func(r *rig) {
		if got := r.page.Text(); got != "Light" {
			r.Errorf("got %q", got)
		}
	})
}

func TestTextThatAPictureHidesIsLeftOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	files := map[string]func(x, y int) color.Color{
		"/white": func(int, int) color.Color { return color.White },
		"/navy":  func(int, int) color.Color { return colornames.Navy },
		"/clear": func(int, int) color.Color { return color.Transparent },
		"/busy":  func(x, y int) color.Color { return color.Gray{uint8(x * y * 37)} },
		"/half":  func(x, _ int) color.Color { return color.Gray{uint8(x / 32 * 0xff)} },
	}
	pictures := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		img := image.NewNRGBA(image.Rect(0, 0, 64, 64))
		for i := range 64 * 64 {
			img.Set(i%64, i/64, files[req.URL.Path](i%64, i/64))
		}
		png.Encode(w, img)
	}))
	t.Cleanup(pictures.Close)
	const all = `style="position:absolute;inset:0;width:100%;height:100%`
	hidden := []string{
		`@<img src=$/white ` + all + `">`, `@<img src=$/busy ` + all + `">`, `@<div ` + all + `;background:url($/busy)"></div>`,
		`@<div ` + all + `;background:linear-gradient(red,blue)"></div>`, `<div style="color:navy;background:url($/navy)">@</div>`,
		`<div style="color:#fff;background:url($/clear)">@</div>`, `<div style="color:#123;background:linear-gradient(#123,#122335)">@</div>`,
		`<img src=$/navy ` + all + `"><span style="position:relative;color:navy">@</span>`,
	}
	hiddenInView := []string{
		`<div style="background:url($/half) 0 0/100% 100%;color:#000">@</div>`, `@<svg ` + all + `"><rect width=100% height=100% fill=teal /></svg>`,
	}
	shown := []string{
		`@<img src=$/clear ` + all + `">`, `@<img src=$/white ` + all + `;opacity:0.5">`, `@<div ` + all + `;background:linear-gradient(#0000,#0004)"></div>`,
		`<div style="color:#fff;background:url($/navy)">@</div>`, `<div style="background:url($/half) 0 0/100% 100%;color:#fff">@</div>`,
		`<span style="background:linear-gradient(#000,#000) bottom/100% 1px no-repeat">@</span>`, `@<canvas ` + all + `"></canvas>`,
		`<div style="color:navy;background:url($/navy) right/9px no-repeat">@</div>`, `@<img src=$/busy ` + all + `;object-fit:contain">`,
	}
	for name, before := range map[string]string{"in view": "", "far down": tall} {
		gone, html := hidden, before
		if before == "" {
			gone = slices.Concat(hidden, hiddenInView)
		}
		cases := slices.Concat(gone, shown)
		for i, markup := range cases {
			html += `<div style="position:relative;padding:2px">` + strings.NewReplacer("@", fmt.Sprintf("marker%d-", i), "$", pictures.URL).Replace(markup) + "</div>"
		}
		r.run(name, html, func(r *rig) {
			for range 2 { // The second goes by what the first has learnt.
				text := r.read().Text()
				for i, markup := range cases {
					if listed := strings.Contains(text, fmt.Sprintf("marker%d-", i)); listed != (i >= len(gone)) {
						r.Errorf("listed %t: %s", listed, markup)
					}
				}
			}
		})
	}
}

// It is not parallel, since it counts what the whole process allocates.
func TestAPageCannotMakeTheEngineReadWithoutBound(t *testing.T) {
	r := newRig(t)
	for name, script := range map[string]string{
		"a 120 MiB attribute": `document.body.dataset.big = "x".repeat(120 << 20)`,
		"200,000 nodes":       `document.body.insertAdjacentHTML("beforeend", "<p>line</p>".repeat(100000))`,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r.run(name, `<button onclick="report('pressed')">Press</button><script>`+script+`</script>`, func(r *rig) {
			r.sends(r.click("Press"))
			r.reported("pressed")
			if _, complete := r.whole(); complete != strings.Contains(name, "attribute") {
				r.Errorf("complete is %t", complete)
			}
			runtime.ReadMemStats(&after)
			allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
			if r.Logf("allocated %d MiB", allocated); allocated > 100 {
				r.Error("that is too much")
			}
		})
	}
}

func TestAReadIsWholeOrSaysThatItIsNot(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	numbered := func(format string, count int) string {
		lines := make([]string, count)
		for i := range lines {
			lines[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(lines, "\n")
	}
	const feed = `<div id=posts></div><p id=end>.</p><script>let n = 0; new IntersectionObserver(([e]) => e.isIntersecting && n < LAST && setTimeout(() => {
		for (let i = 0; i < 20; i++) posts.insertAdjacentHTML("beforeend", "<p style=height:60px>Post " + n++) }, 100)).observe(end)</script>`
	for _, c := range []struct {
		name, html, want string
		partial          bool
	}{
		{name: "white space, empty cells and addresses", html: "<pre>  a\n\n    <a href=/b>b</a>\n\tc</pre><a href=http://other.test/>Away</a>" +
			`<table><tr><td><td><p>x<p>y<td></table><div role=grid><div role=row><div role=gridcell>1</div><div role=gridcell style="height:9px"></div><div role=gridcell>3</div></div></div>`,
			want: "  a\n\n    b </b>\n\tc\nAway <http://other.test/>\n\tx y\t\n1\t\t3"},
		{name: "a list that draws only what is in view", html: `<div id=list style="height:200px;overflow:auto"><div id=room style="height:3000px;position:relative"></div></div>
			<script>list.onscroll = () => { room.innerHTML = ""; for (let i = list.scrollTop / 30 | 0, end = Math.min(100, i + 9); i < end; i++)
			room.insertAdjacentHTML("afterbegin", "<div style=position:absolute;top:" + i * 30 + "px>Row " + i + "</div>") }; list.scrollTop = 600</script>`, want: numbered("Row %d", 100)},
		{name: "a feed", html: strings.Replace(feed, "LAST", "60", 1), want: numbered("Post %d", 60) + "\n."},
		{name: "a feed without an end", html: strings.Replace(feed, "LAST", "Infinity", 1), want: numbered("Post %d", 40), partial: true},
		{name: "a grid that has more rows elsewhere", html: `<table aria-rowcount=300><tr aria-rowindex=1><td>a<td>b</table>`, want: "a\tb", partial: true},
	} {
		r.run(c.name, c.html, func(r *rig) {
			first := r.read().Elements[1]
			got, complete := r.whole()
			if complete == c.partial || !strings.HasPrefix(got, c.want) || complete && got != c.want {
				r.Errorf("got %q, complete %t; want %q", got, complete, c.want)
			}
			if now := r.read().Elements[1]; now.Label != first.Label || now.Bounds != first.Bounds {
				r.Errorf("the scroll was not put back: %v was %v", now.Element, first.Element)
			}
		})
	}
}
