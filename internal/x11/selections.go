package x11

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

const (
	// maxSaved bounds one format of a clipboard that is saved, so that one request can serve it.
	maxSaved   = 200_000
	maxFormats = 64
	// convertLimit is how long the clipboard's owner has to hand over one format.
	convertLimit = time.Second
)

// X has no clipboard that holds data. A client owns a selection, and answers the
// others' requests for it. selections is such a client, with a connection of its
// own so that what it holds for the user outlives a call that is cut off.
type selections struct {
	*conn
	window xproto.Window
	// Atoms for serve, which must not use the connection's cache of them.
	targets, multiple xproto.Atom

	requests  chan xproto.SelectionRequestEvent
	converted chan xproto.SelectionNotifyEvent
	served    chan struct{} // closed when serve has returned

	loan *loan // nil if there is none

	mu     sync.Mutex
	offers map[xproto.Atom]*offer
}

// An offer is what a selection holds.
type offer struct {
	formats map[xproto.Atom]format
	// only, if set, is the window of the one app that may read the offer, so that
	// a clipboard's history never gets it.
	only xproto.Window
	// withheld, if set, is the window of an app whose next paste gets nothing. That
	// takes several requests, of which the first sets withheldUntil.
	withheld      xproto.Window
	withheldUntil time.Time
	// How often its data has been read, and its list of formats.
	reads, lists atomic.Int32
	whenRead     func() // may be nil; the selections' mutex guards it
}

type format struct {
	kind xproto.Atom
	bits byte
	data []byte
}

func openSelections(ctx context.Context, d *Display) (s *selections, err error) {
	s = &selections{
		requests: make(chan xproto.SelectionRequestEvent, 256), converted: make(chan xproto.SelectionNotifyEvent, 1),
		served: make(chan struct{}), offers: map[xproto.Atom]*offer{},
	}
	s.conn, err = dial(ctx, d.server, s.onEvent)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, s.cut)()
	s.targets, s.multiple = s.atom("TARGETS"), s.atom("MULTIPLE")
	s.window, err = s.ownWindow()
	if err != nil {
		s.conn.close()
		return nil, err
	}
	go s.serve()
	return s, nil
}

func (s *selections) close() {
	s.conn.close()
	<-s.served
}

// onEvent drops what there is no room for, which its sender sees as a timeout.
func (s *selections) onEvent(event xgb.Event) {
	switch event := event.(type) {
	case xproto.SelectionRequestEvent:
		select {
		case s.requests <- event:
		default:
		}
	case xproto.SelectionNotifyEvent:
		select {
		case s.converted <- event:
		default:
		}
	}
}

func (s *selections) serve() {
	defer close(s.served)
	defer s.cutOnPanic()
	for {
		select {
		case request := <-s.requests:
			s.answer(request)
		case <-s.ended:
			return
		}
	}
}

func (s *selections) answer(request xproto.SelectionRequestEvent) {
	s.mu.Lock() // An offer that has been replaced is never read afterwards.
	defer s.mu.Unlock()
	notice := xproto.SelectionNotifyEvent{Time: request.Time, Requestor: request.Requestor, Selection: request.Selection, Target: request.Target}
	o, property := s.offers[request.Selection], cmp.Or(request.Property, request.Target)
	mayRead := o != nil && (o.only == Screen || s.sameProcess(request.Requestor, o.only))
	if mayRead && request.Target != s.targets && s.sameProcess(request.Requestor, o.withheld) {
		o.withheldUntil = cmp.Or(o.withheldUntil, time.Now().Add(loanGrace))
		mayRead = time.Now().After(o.withheldUntil)
	}
	found := mayRead && s.store(o, request.Requestor, request.Target, property)
	if found {
		notice.Property = property
	}
	xproto.SendEvent(s.x, false, request.Requestor, xproto.EventMaskNoEvent, string(notice.Bytes()))
	if found && request.Target == s.targets {
		o.lists.Add(1)
	} else if found && s.sync() == nil {
		if o.reads.Add(1); o.whenRead != nil {
			o.whenRead()
		}
	}
}

// store puts one format of an offer in a window's property, if the offer has it.
func (s *selections) store(o *offer, w xproto.Window, target, property xproto.Atom) bool {
	f := o.formats[target]
	switch target {
	case s.targets:
		f = format{xproto.AtomAtom, 32, encodeNumbers(append(slices.Sorted(maps.Keys(o.formats)), s.targets))}
	case s.multiple:
		f = s.storeEach(o, w, property)
	}
	if f.bits == 0 {
		return false
	}
	xproto.ChangeProperty(s.x, xproto.PropModeReplace, w, property, f.kind, f.bits, uint32(len(f.data)*8/int(f.bits)), f.data)
	return true
}

// storeEach serves the pairs of a format and a property that a property lists, which is
// how clipboard managers ask. It returns the list, without the properties that it left empty.
func (s *selections) storeEach(o *offer, w xproto.Window, property xproto.Atom) format {
	const pairSize = 8
	list, err := xproto.GetProperty(s.x, false, w, property, xproto.GetPropertyTypeAny, 0, 2*maxFormats).Reply()
	if err != nil || list.Format != 32 || len(list.Value)%pairSize != 0 {
		return format{}
	}
	for pair := range slices.Chunk(list.Value, pairSize) {
		if target := xproto.Atom(xgb.Get32(pair)); target == s.multiple || !s.store(o, w, target, xproto.Atom(xgb.Get32(pair[4:]))) {
			clear(pair[4:])
		}
	}
	return format{list.Type, list.Format, list.Value}
}

// put makes an offer. A nil one leaves the selection empty. Each call takes the
// selection anew, which tells apps that what they remember of it is out of date.
func (s *selections) put(selection xproto.Atom, o *offer) {
	s.mu.Lock()
	s.offers[selection] = o
	s.mu.Unlock()
	owner := s.window
	if o == nil {
		owner = xproto.WindowNone
	}
	xproto.SetSelectionOwner(s.x, owner, selection, xproto.TimeCurrentTime)
}

func (c *conn) owner(selection xproto.Atom) xproto.Window {
	reply, err := xproto.GetSelectionOwner(c.x, selection).Reply()
	if err != nil {
		return xproto.WindowNone
	}
	return reply.Owner
}

// save copies a selection in every format. It returns nil for an empty one, and
// errNoPaste for one that it could not put back whole.
func (s *selections) save(ctx context.Context, selection xproto.Atom) (*offer, error) {
	switch s.owner(selection) {
	case xproto.WindowNone:
		return nil, nil
	case s.window:
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.offers[selection], nil
	}
	list, err := s.convert(ctx, selection, s.targets)
	if err != nil || list.bits != 32 || len(list.data) > 4*maxFormats {
		return nil, errNoPaste
	}
	// These are requests to the owner, and not formats.
	skipped := []xproto.Atom{s.targets, s.multiple}
	for _, name := range []string{"TIMESTAMP", "SAVE_TARGETS", "DELETE", "INSERT_SELECTION", "INSERT_PROPERTY"} {
		skipped = append(skipped, s.atom(name))
	}
	saved := &offer{formats: map[xproto.Atom]format{}}
	for encoded := range slices.Chunk(list.data, 4) {
		target := xproto.Atom(xgb.Get32(encoded))
		if slices.Contains(skipped, target) {
			continue
		}
		f, err := s.convert(ctx, selection, target)
		if err != nil {
			return nil, err
		}
		if f.bits != 0 {
			saved.formats[target] = f
		}
	}
	return saved, nil
}

// convert fetches one format, which is zero if the owner declines.
func (s *selections) convert(ctx context.Context, selection, target xproto.Atom) (format, error) {
	property := s.atom("_DESKHAND_SAVED")
	limited, cancel := context.WithTimeout(ctx, convertLimit)
	defer cancel()
	stored, err := s.awaitConversion(limited, selection, target, property)
	if err != nil {
		return format{}, cmp.Or(ctx.Err(), errNoPaste)
	}
	if !stored {
		return format{}, nil
	}
	reply, err := xproto.GetProperty(s.x, false, s.window, property, xproto.GetPropertyTypeAny, 0, maxSaved/4).Reply()
	if err != nil || reply.BytesAfter > 0 || reply.Type == s.atom("INCR") {
		return format{}, errNoPaste
	}
	xproto.DeleteProperty(s.x, s.window, property)
	return format{reply.Type, reply.Format, reply.Value}, nil
}

// awaitConversion asks a selection's owner for a target, and reports whether it agreed.
func (s *selections) awaitConversion(ctx context.Context, selection, target, property xproto.Atom) (bool, error) {
	xproto.ConvertSelection(s.x, s.window, selection, target, property, xproto.TimeCurrentTime)
	for {
		select {
		case notice := <-s.converted:
			if notice.Target == target && notice.Selection == selection {
				return notice.Property != xproto.AtomNone, nil
			}
		case <-s.ended:
			return false, ErrUnreachable
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}
