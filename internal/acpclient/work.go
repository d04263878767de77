package acpclient

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deskhand-engine/deskhand/messages"
)

const (
	// maxWorkItems bounds the steps of a plan and the paths of a call that are shown.
	maxWorkItems = 64
	// maxWork bounds the bytes of work that one turn shows, since a slow reader
	// has them all kept. Beyond it the turn goes on unshown.
	maxWork = 4 << 20
	// workOverhead is what each piece of text counts for beside its own length.
	workOverhead = 64
)

// showCall needs t.mu.
func (t *turn) showCall(id string, call *agentCall) {
	if t.workShown > maxWork {
		return
	}
	shown := &messages.AgentToolCall{ID: t.workText(id), Title: t.workText(t.shownTitle(call)), Kind: call.keyKind(), Status: call.status}
	for _, path := range call.paths[:min(len(call.paths), maxWorkItems)] {
		shown.Paths = append(shown.Paths, t.workText(path))
	}
	t.answer.showWork(messages.AgentWork{Tool: shown})
}

// showPlan needs t.mu.
func (t *turn) showPlan(entries []gjson.Result) {
	if t.workShown > maxWork || len(entries) == 0 {
		return
	}
	var plan []messages.PlanStep
	for _, entry := range entries[:min(len(entries), maxWorkItems)] {
		plan = append(plan, messages.PlanStep{Text: t.workText(entry.Get("content").Str), Status: readStatus(entry, messages.WorkPending)})
	}
	t.answer.showWork(messages.AgentWork{Plan: plan})
}

// workText makes one short line of text, and counts it against maxWork.
func (t *turn) workText(text string) string {
	line := fmt.Sprintf("%.256s", strings.Join(strings.Fields(t.process.printable(text)), " "))
	t.workShown += len(line) + workOverhead
	return line
}

// readStatus returns before if the item has no status that we know.
func readStatus(item gjson.Result, before messages.WorkStatus) messages.WorkStatus {
	for _, status := range []messages.WorkStatus{messages.WorkPending, messages.WorkInProgress, messages.WorkCompleted, messages.WorkFailed} {
		if item.Get("status").Str == string(status) {
			return status
		}
	}
	return before
}
