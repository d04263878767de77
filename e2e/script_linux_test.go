package e2e

import (
	"testing"

	m "github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/script"
)

func TestAJobOnAPageIsDoneAgainWithOtherValues(t *testing.T) {
	p := withPages(t)
	shop := func(rows, question string) string {
		return `<h1>Stock</h1><div>Item</div><input><button onclick="add(document.querySelector('input').value)">Add</button><table id=t></table>
			<dialog id=d><h2>` + question + `</h2><button onclick="tell(d.title); d.close()">Yes</button></dialog><script>
			add = name => t.insertRow().innerHTML = "<td>" + name + "<td><button onclick='d.title = this.closest(\"tr\").cells[0].innerText; d.showModal()'>Order</button>"
			"` + rows + `".split(",").forEach(add)</script>`
	}
	first := p.show(shop("Oak", "Order it?"))
	events := p.engine.SubscribeSteps(t.Context())
	p.do(`{"action":"type","element":%d,"text":"Rowan"}`, named(first, "entry")[0].Index)
	added := p.do(`{"action":"click","element":%d,"capture_after":true}`, numberOf(p.rig, first, "Add"))
	p.do(`{"action":"click","element":%d}`, named(added, "Order")[1].Index)
	p.do(`{"action":"click","label":"Yes"}`)
	var steps []m.Step
	for len(steps) < 4 {
		steps = append(steps, *(<-events).Steps...)
	}
	job, err := script.FromSteps(steps)
	if err == nil {
		t.Logf("%s", job)
		job, err = job.With(map[string]string{"Item": "Yew"}, "")
	}
	if err != nil {
		t.Fatal(err)
	}
	run := func() (last m.Result) {
		for last = range job.Run(t.Context(), p.session.DoJSON) {
			t.Log(last.Text())
		}
		return last
	}

	p.show("<p>Now with a banner</p>" + shop("Ash,Rowan,Elm", "Order it?"))
	if last := run(); !last.OK {
		t.Fatal(last.Err())
	}
	p.reported("=Yew Yew")
	p.show(shop("Ash", "Delete everything?"))
	p.says(p.fails(run(), m.NotSent, m.CodeTargetChanged), "Order it?", "Delete everything?")
	p.reported("=Yew")
}
