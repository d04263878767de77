package cua

import (
	"context"
	"image"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/internal/computer/driver"
	"github.com/deskhand-engine/deskhand/internal/computer/raw"
	"github.com/deskhand-engine/deskhand/internal/computer/surface"
	"github.com/deskhand-engine/deskhand/internal/driverclient"
	m "github.com/deskhand-engine/deskhand/messages"
)

// Prepare implements surface.Route.
func (b *Backend) Prepare(ctx context.Context, in *surface.Input) (surface.Delivery, error) {
	catalog, err := b.host.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.checkKeyIsHeard(ctx, in, catalog); err != nil {
		return nil, err
	}
	req, err := b.request(ctx, in, catalog)
	if err != nil {
		return nil, err
	}
	if _, err := req.Encode(catalog, ""); err != nil {
		return nil, err
	}
	return func(ctx context.Context, w surface.Writer, r *surface.Report) (err error) {
		if in.Binding == surface.ToCapture { // Its element may have been read again since.
			if req, err = b.request(ctx, in, catalog); err != nil {
				return err
			}
		}
		return b.send(ctx, in, req, w, r)
	}, nil
}

func (b *Backend) send(ctx context.Context, in *surface.Input, req driver.Request, w surface.Writer, r *surface.Report) error {
	switch {
	case in.Kind == m.Type && in.Text != "" && (in.Raw == nil || in.Foreground()): // The driver would type on into whatever has the focus.
		return b.sendText(ctx, in, w, r)
	case in.Kind == m.Key && in.Repeat > 1:
		return b.repeatKey(ctx, in, req, r)
	case in.Kind == m.GetClipboard && b.display.ClipboardIsEmpty(ctx): // The driver would fail.
		return nil
	}
	reply, err := b.call(ctx, in, req, r)
	if r.OK && in.Kind == m.SetValue && in.At.Element != nil && in.At.Element.PressesEnter {
		r.Notes = append(r.Notes, "the driver also pressed Enter in that field")
	}
	switch account := driver.Structure(reply); {
	case !r.OK:
	case in.Kind == m.Type || in.Kind == m.SetValue && r.Effect != m.EffectConfirmed:
		r.ReadBack = trustOf(in, r)
	case in.Raw != nil:
	case in.Kind == m.GetClipboard:
		r.Content = account.Get("text").Text()
	case in.Kind == m.LaunchApp:
		r.PID, r.Windows = int(raw.Number(account.Get("pid"))), decodeWindows(reply).Public()
	}
	return err
}

// call makes one call of the driver, and puts its account in r.
func (b *Backend) call(ctx context.Context, in *surface.Input, req driver.Request, r *surface.Report) (driverclient.Reply, error) {
	reply, err := b.host.Call(ctx, req)
	if err != nil {
		r.Result = m.Result{}
		return reply, err
	}
	r.Result = driver.Judge(req.Tool, reply)
	switch words, known := ownWords[r.Code]; {
	case in.Raw != nil:
		driver.Attach(&r.Result, reply)
	case known && r.Outcome == m.Refused:
		r.Message = words
	case r.OK: // It says no more than the result does, and echoes what was typed.
		r.Message = ""
	}
	return reply, nil
}

// ownWords replace the driver's message, which runs to a kilobyte of advice about
// the machine that a model can do nothing with.
var ownWords = map[m.Code]string{
	surface.CodeBackground:   "this window does not take that input in the background",
	surface.CodeWindowChord:  "that chord is for the window manager, which hears only the foreground",
	surface.CodeStaleToken:   "that element is from an earlier capture",
	surface.CodeBadToken:     "this driver cannot address the elements of this window",
	surface.CodeNoScreenshot: "the driver has no current image of this window",
}

func (b *Backend) request(ctx context.Context, in *surface.Input, catalog *driverclient.Catalog) (driver.Request, error) {
	toWindow := func(tool string, args func(*driver.Args)) driver.Request {
		return driver.Request{Tool: tool, Binding: in.Binding, Args: func(a *driver.Args) {
			a.Window(in.Window)
			args(a)
		}}
	}
	switch {
	case in.Raw != nil:
		return b.rawRequest(in)
	case in.Kind == m.LaunchApp:
		return b.launchRequest(ctx, in)
	case in.Kind == m.GetClipboard:
		return driver.Request{Tool: "clipboard_read", Args: func(a *driver.Args) { a.Set("include_text", true) }}, nil
	case in.Kind == m.SetClipboard:
		return driver.Request{Tool: "clipboard_write", Args: func(a *driver.Args) { a.Set("text", in.Text) }}, nil
	case in.Kind == action.Raise && catalog != nil && !catalog.Has(string(action.Raise)):
		return driver.Request{}, surface.NotSent(m.CodeBringToFrontUnsupported, "this driver cannot raise a window; upgrade it, or act without raising")
	case in.Kind == action.Raise:
		return toWindow(string(action.Raise), func(*driver.Args) {}), nil
	case in.Kind == m.CloseWindow:
		return driver.Request{}, needsDisplay(in.Kind, "use the app's menu or its close button")
	case in.Kind == m.MoveWindow:
		return toWindow("set_window_frame", func(a *driver.Args) {
			a.Pixel("", image.Pt(in.Region.X, in.Region.Y))
			a.Set("width", in.Region.Width)
			a.Set("height", in.Region.Height)
		}), nil
	case in.Kind == m.Menu && !in.Foreground(): // The driver raises the window, on every system.
		return driver.Request{}, surface.NeedsForeground("this window's menus open")
	case in.Kind == m.Menu:
		return toWindow("invoke_menu", func(a *driver.Args) { a.List("path", in.Path) }), nil
	}
	keys, err := driverKeys(b.OS, in.Modifiers)
	if in.Kind == m.Key {
		keys, err = driverChord(b.OS, b.host.DriverVersion(), in.Chord)
	}
	if err != nil {
		return driver.Request{}, err
	}
	choose := b.windowCall
	if in.Screen != nil {
		choose = b.screenCall
	}
	call, err := choose(in, catalog, keys)
	if err != nil {
		return driver.Request{}, err
	}
	if in.Screen == nil && in.Foreground() && !catalog.Accepts(call.tool, "delivery_mode") {
		return driver.Request{}, surface.NotSent(m.CodeForegroundUnsupported,
			"this driver's %s has no foreground delivery; upgrade the driver, or stay in the background", call.tool)
	}
	return aimed(in, call), nil
}

// aimed adds the place and the delivery mode to a call of the pointer or the keyboard.
func aimed(in *surface.Input, call toolCall) driver.Request {
	return driver.Request{Tool: call.tool, Binding: in.Binding, Args: func(a *driver.Args) {
		if in.Screen != nil {
			a.Set("scope", "desktop")
			if len(in.Screen.Path) == 1 {
				a.Pixel("", in.Screen.Path[0])
			}
			call.args(a)
			return
		}
		a.Window(in.Window)
		if call.at.Element != nil {
			a.Element(call.at.Element.Address, in.Capture.ID)
		}
		if call.at.Pixel != nil {
			a.Pixel("", in.Capture.Space.ToDriver(*call.at.Pixel))
		}
		call.args(a)
		if in.Foreground() {
			a.Set("delivery_mode", string(m.Foreground))
		}
	}}
}

// launchRequest works round the Linux driver, which knows no bundle ids, and
// given URLs opens them in the default app, whatever app was named.
func (b *Backend) launchRequest(ctx context.Context, in *surface.Input) (driver.Request, error) {
	name, bundle, launchPath, urls, arguments := in.App, in.BundleID, "", in.URLs, in.Arguments
	if b.OS == "linux" {
		urls, arguments = nil, slices.Concat(arguments, urls)
	}
	if b.OS == "linux" && bundle != "" {
		installed, err := b.Apps(ctx)
		if err != nil {
			return driver.Request{}, surface.Unsent(err)
		}
		i := slices.IndexFunc(installed, func(a surface.App) bool { return strings.EqualFold(a.BundleID, bundle) })
		if i < 0 {
			return driver.Request{}, surface.NotSent(m.CodeInvalidAction, "no installed app has the bundle id %.64q; list_apps shows them", bundle)
		}
		name, bundle, launchPath = "", "", installed[i].LaunchPath
		if launchPath == "" {
			name = installed[i].Name
		}
	}
	return driver.Request{Tool: "launch_app", Args: func(a *driver.Args) {
		for _, arg := range [][2]string{{"name", name}, {"bundle_id", bundle}, {"launch_path", launchPath}} {
			if arg[1] != "" {
				a.Set(arg[0], arg[1])
			}
		}
		a.List("urls", urls)
		a.List("additional_arguments", arguments)
		if in.NewInstance {
			a.Set("creates_new_application_instance", true)
		}
	}}, nil
}
