package chromium_test

import (
	"html"
	"testing"
)

const (
	clock    = `<p id=time></p><script>setInterval(() => time.textContent = Date.now(), 50); (async () => { for (;;) await new Promise(tick => setTimeout(tick, 200)) })()</script>`
	longPoll = `<script>(function poll() { fetch("/open").finally(poll) })()</script>`
)

func TestAReadingWaitsForWhatTheInputSetGoing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const say = `<p id=out></p><script>const say = text => out.textContent = text</script>`
	for name, handler := range map[string]string{
		"timers in a row":          `setTimeout(() => setTimeout(say, 400, 'Done'), 400)`,
		"a long timer":             `say('Saving…'); setTimeout(say, 1200, 'Done')`,
		"an old kind of request":   `const x = new XMLHttpRequest(); x.open('GET', '/slow?say=Done'); x.onload = () => setTimeout(say, 100, x.response); x.send()`,
		"a worker":                 `const w = new Worker(window.URL.createObjectURL(new Blob(['onmessage = () => postMessage("ran")']))); w.onmessage = e => report(e.data); w.postMessage(0); say('Done')`,
		"an animation":             `say('Done'); out.animate({opacity: [0, 0, 0, 1]}, 600)`,
		"a navigation":             `setTimeout(() => location = '/slow?say=Done', 100)`,
		"not the end of a message": `say('Done'); setTimeout(say, 60000, '')`,
	} {
		r.run(name, `<button onclick="`+html.EscapeString(handler)+`">Go</button>`+say+clock, func(r *rig) {
			r.sends(r.click("Go"))
			if name == "a worker" {
				r.reported("ran")
			}
			r.shows("Done")
		})
	}
	search := `<input aria-label=Find oninput="clearTimeout(window.t); t = setTimeout(async () => say(await (await fetch('/slow?say=Found+' + value)).text()), 300)">` + say
	for name, page := range map[string]string{
		"a search that waits, and then asks a slow server": search + clock,
		"the same in another site's frame":                 `<iframe src="` + html.EscapeString(r.address("localhost", search)) + `"></iframe>`,
	} {
		r.run(name, page, func(r *rig) {
			if _, err := r.typeIn("Find", "tea"); err != nil {
				r.Fatal(err)
			}
			r.shows("Found tea")
		})
	}
	r.run("a long poll is not taken for an answer that is due", `<button onclick="say('Done')">Go</button>`+say+clock+longPoll, func(r *rig) {
		r.sends(r.click("Go"))
		if r.shows("Done"); r.page.Loading || len(r.page.Notes) > 0 {
			r.Errorf("it is loading: %q", r.page.Notes)
		}
	})
}
