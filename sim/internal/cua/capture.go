package cua

import (
	"cmp"
	"fmt"
	"image"
	"maps"
	"os"
	"strconv"
	"strings"

	"github.com/deskhand-engine/deskhand/sim/internal/desktop"
)

type frame struct {
	X int `json:"x"`
	Y int `json:"y"`
	W int `json:"w"`
	H int `json:"h"`
}

func frameOf(r image.Rectangle) frame { return frame{r.Min.X, r.Min.Y, r.Dx(), r.Dy()} }

type elementRow struct {
	Index   int      `json:"element_index"`
	Token   string   `json:"element_token"`
	Role    string   `json:"role"`
	Label   string   `json:"label,omitempty"`
	Value   string   `json:"value,omitempty"`
	Actions []string `json:"actions,omitempty"`
	Depth   int      `json:"depth"`
	Enabled bool     `json:"enabled"`
	Frame   frame    `json:"frame"`
	InImage frame    `json:"screenshot_frame,omitzero"`
}

// Tree, Screenshot and Details are the parts of a capture that may be absent.
// They are exported so that encoding/json inlines them.
type (
	// Tree is the walk of a window's elements.
	Tree struct {
		SnapshotID string       `json:"snapshot_id"`
		Elements   []elementRow `json:"elements,omitzero"`
		Complete   bool         `json:"elements_complete"`
		Count      int          `json:"element_count"`
		Returned   int          `json:"returned_element_count"`
		Total      int          `json:"total_element_count"`
		Markdown   string       `json:"tree_markdown"`
		Truncated  *bool        `json:"truncated,omitempty"`
		Reason     string       `json:"truncation_reason,omitempty"`
	}
	// Screenshot describes the image.
	Screenshot struct {
		Width    int    `json:"screenshot_width"`
		Height   int    `json:"screenshot_height"`
		MIMEType string `json:"screenshot_mime_type"`
		Path     string `json:"screenshot_file_path,omitempty"`
	}
	// Details are what only the new dialect says.
	Details struct {
		App         string   `json:"app_name"`
		Title       string   `json:"window_title"`
		Bounds      bounds   `json:"window_bounds"`
		Coordinates string   `json:"coordinate_frame"`
		FrameValid  bool     `json:"screenshot_frame_valid,omitempty"`
		Invalidated []string `json:"invalidated_snapshot_ids,omitempty"`
	}
)

type windowState struct {
	PID             int `json:"pid"`
	ID              int `json:"window_id"`
	ScreenshotError any `json:"screenshot_error,omitempty"`
	*Tree
	*Screenshot
	*Details
}

// wants reports whether a flag that defaults to true is on.
func (c *call) wants(flag string) bool { return !c.has(flag) || c.args[flag].Bool() }

func (c *call) fit(size image.Point) image.Point {
	limit := c.MaxImage
	if c.OS == macOS && c.Old() && c.MaxImageFor != c.session { // There a setting holds only for its own session.
		limit = 0
	}
	if !c.isLinux() {
		limit = cmp.Or(limit, defaultMaxImage)
	}
	if c.has("max_image_dimension") {
		return desktop.Fit(c.pixels(size), c.int("max_image_dimension"))
	}
	return desktop.Fit(c.pixels(size), cmp.Or(c.int("max_dimension"), limit))
}

func scale(p, from, to image.Point) image.Point { return image.Pt(p.X*to.X/from.X, p.Y*to.Y/from.Y) }

func (c *call) windowState() Result {
	w := c.window()
	if w == nil {
		return c.noWindow()
	}
	if c.args["display_only"].Bool() {
		return c.withPicture(success(Object{"pid": w.PID, "window_id": w.ID}, "For display only."), w)
	}
	c.Taken++
	seen := desktop.Sighting{Seq: c.Seq, Process: c.Process, Snapshot: fmt.Sprintf("s%08x", c.Taken)}
	snap := snapshot{Sighting: seen, PID: w.PID, Session: c.session}
	state := &windowState{PID: w.PID, ID: w.ID}
	if c.wants("include_screenshot") && c.NoScreenshots {
		state.ScreenshotError = c.screenshotError(w)
	} else if c.wants("include_screenshot") {
		snap.Image = c.fit(w.Size)
	}
	reply := Reply{Content: []Part{}, Structured: state}
	if c.wants("include_accessibility_tree") {
		state.Tree = c.walk(w, snap)
		snap.Elements = state.Total
		reply.Content = texts(fmt.Sprintf("window_id=%d pid=%d elements=%d\n\n%s", w.ID, w.PID, state.Count, state.Markdown))
	}
	if !c.Old() {
		state.Details = &Details{App: w.App, Title: w.Title, Bounds: boundsOf(w.Bounds()), Coordinates: "window", FrameValid: snap.Image.X > 0}
		if old, ok := c.Snapshots[w.ID]; ok {
			state.Invalidated = []string{old.Snapshot}
			reply.Content = append(reply.Content, texts("Invalidated snapshots "+old.Snapshot+".")...)
		}
	}
	if snap.Image.X > 0 {
		var err error
		if state.Screenshot, err = c.attach(&reply, w.Screenshot(snap.Image), snap.Image); err != nil {
			return failure("%v", err)
		}
	}
	maps.DeleteFunc(c.Snapshots, func(id int, _ snapshot) bool { return c.desk.Find(id) == nil })
	put(&c.Snapshots, w.ID, snap)
	w.LastSeen = seen
	return Result{Reply: reply, Captured: &Target{w.ID, seen}}
}

// withPicture adds a window's picture to a result, and retires no snapshot.
func (c *call) withPicture(r Result, w *desktop.Window) Result {
	if !c.NoScreenshots {
		r.Reply.Content = append(r.Reply.Content, Part{Type: "image", Data: w.Screenshot(c.fit(w.Size)), MIMEType: "image/png"})
	}
	return r
}

// attach adds a screenshot to the reply, or writes it to the file asked for.
func (c *call) attach(reply *Reply, png []byte, size image.Point) (*Screenshot, error) {
	shot := &Screenshot{Width: size.X, Height: size.Y, MIMEType: "image/png", Path: c.args["screenshot_out_file"].Str}
	if shot.Path != "" {
		return shot, os.WriteFile(shot.Path, png, 0o600)
	}
	reply.Content = append(reply.Content, Part{Type: "image", Data: png, MIMEType: shot.MIMEType})
	return shot, nil
}

func (c *call) walk(w *desktop.Window, snap snapshot) *Tree {
	controls := w.Controls
	if limit := c.int("max_elements"); limit > 0 {
		controls = controls[:min(max(limit-c.hiddenNodes(w), 0), len(controls))]
	}
	cut, old := len(controls) < len(w.Controls), c.Old()
	tree := &Tree{SnapshotID: snap.Snapshot, Elements: make([]elementRow, 0, len(controls)), Total: len(controls), Count: len(controls)}
	if !old {
		tree.Complete, tree.Truncated = !cut, &cut
		if cut {
			tree.Reason = "node_budget"
		}
	}
	var markdown strings.Builder
	fmt.Fprintf(&markdown, "- frame = %q\n", w.Title)
	query := strings.ToLower(c.args["query"].Str)
	for i := range controls {
		row := c.row(w, snap, i, old)
		if query == "" || strings.Contains(strings.ToLower(row.Role+" "+row.Label+" "+row.Value), query) {
			tree.Elements = append(tree.Elements, row)
			fmt.Fprintf(&markdown, "    - [%d] %s %q\n", i, row.Role, row.Label)
		}
	}
	if cut && old && c.OS == macOS {
		markdown.WriteString(truncationNote(c.int("max_elements")))
	}
	tree.Returned, tree.Markdown = len(tree.Elements), markdown.String()
	if !c.before(37) && !c.args["full_output"].Bool() && cmp.Or(c.args["tree_format"].Str, "markdown") == "markdown" {
		tree.Elements = nil
	}
	return tree
}

// row describes a control. As with real GTK entries, its text displaces its
// label, and only the new dialect gives the text as a value too.
func (c *call) row(w *desktop.Window, snap snapshot, i int, old bool) elementRow {
	control := w.Controls[i]
	row := elementRow{
		Index: i, Token: snap.Snapshot + ":" + strconv.Itoa(i), Role: c.role(control.Role),
		Label: cmp.Or(control.Shown(), control.Label), Depth: 2, Enabled: true,
		Frame: frameOf(control.Box.Add(w.Origin)),
	}
	if !c.isLinux() {
		row.Label, row.Value = control.Label, control.Shown()
	}
	if old {
		return row
	}
	row.Actions = []string{"click"}
	if control.Editable() {
		row.Actions[0] = "activate"
	}
	if control.Role == desktop.Text {
		row.Value = control.Value
	}
	row.InImage = frameOf(image.Rectangle{Min: scale(control.Box.Min, w.Size, snap.Image), Max: scale(control.Box.Max, w.Size, snap.Image)})
	return row
}

func (c *call) desktopState() Result {
	state := &struct {
		*Screenshot
		ScreenWidth  int         `json:"screen_width"`
		ScreenHeight int         `json:"screen_height"`
		Windows      []windowRow `json:"windows"`
	}{nil, desktop.ScreenWidth, desktop.ScreenHeight, c.rows(0, true)}
	size := desktop.Fit(c.pixels(image.Pt(desktop.ScreenWidth, desktop.ScreenHeight)), c.int("max_image_dimension"))
	r := success(state, "Desktop screenshot %dx%d.", size.X, size.Y)
	var err error
	if state.Screenshot, err = c.attach(&r.Reply, c.desk.Screenshot(size), size); err != nil {
		return failure("%v", err)
	}
	c.Screen = snapshot{Sighting: desktop.Sighting{Seq: c.Seq, Process: c.Process}, Image: size}
	r.Captured = &Target{Seen: c.Screen.Sighting}
	return r
}

func (c *call) zoom() Result {
	w := c.window()
	if w == nil {
		return c.noWindow()
	}
	from, to := c.point("x1", "y1"), c.point("x2", "y2")
	if to.X <= from.X || to.Y <= from.Y {
		return failure("x2 must be > x1 and y2 must be > y1")
	}
	if c.OS == windows && to.X-from.X > 500 {
		return failure("zoom region too wide: the most is 500 px")
	}
	shown := c.Snapshots[w.ID].Image
	if shown.X == 0 || c.Old() && c.OS != windows { // the old dialect takes the window's own pixels
		shown = c.pixels(w.Size)
	}
	from, to = scale(from, shown, w.Size), scale(to, shown, w.Size)
	padding := to.Sub(from).Div(5)
	region := image.Rectangle{Min: from.Sub(padding), Max: to.Add(padding)}.Intersect(image.Rectangle{Max: w.Size})
	if region.Empty() {
		return failure("Zoom failed: the region is outside the window")
	}
	jpeg, err := w.Zoom(region)
	if err != nil {
		return failure("Zoom failed: %v", err)
	}
	r := success(Object{"format": "jpeg", "mime_type": "image/jpeg", "width": region.Dx(), "height": region.Dy()}, "Zoomed to %v.", region)
	r.Reply.Content = append([]Part{{Type: "image", Data: jpeg, MIMEType: "image/jpeg"}}, r.Reply.Content...)
	return r
}
