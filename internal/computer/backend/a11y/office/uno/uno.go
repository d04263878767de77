// Package uno calls LibreOffice's objects through its remote protocol, URP. Every
// call goes by name through the service Invocation, so no interface's layout is needed.
package uno

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
)

// ErrRaised reports that LibreOffice answered a call with an exception.
var ErrRaised = errors.New("LibreOffice declined")

// maxBlock bounds one answer.
const maxBlock = 128 << 20

// The flags of a message's header.
const (
	longHeader = 0x80
	isRequest  = 0x40
	hasType    = 0x20 // in a request
	raised     = 0x20 // in a reply
	hasObject  = 0x10
	hasThread  = 0x08
)

// A function is known by its place in its interface.
type function struct {
	in     string
	number byte
}

const (
	anyInterface   = "com.sun.star.uno.XInterface"
	serviceManager = "StarOffice.ServiceManager"
	requestChange  = 4
	commitChange   = 5
)

var (
	queryInterface = function{anyInterface, 0}
	createInstance = function{"com.sun.star.lang.XMultiServiceFactory", 3}
	createWith     = function{"com.sun.star.lang.XSingleServiceFactory", 4}
	invoke         = function{"com.sun.star.script.XInvocation", 4}
	hasMethod      = function{invoke.in, 7}
)

// Conn is a connection, for one goroutine. It keeps its first error, after which
// it sends nothing and every Value is zero, so a chain of calls needs one check.
// LibreOffice releases all the objects when it closes.
type Conn struct {
	socket      net.Conn
	detach      func() bool
	in          decoder
	err         error
	manager     oid
	factory     oid
	invocations map[oid]oid
}

// Open takes a socket over. The connection ends with Close or with ctx.
func Open(ctx context.Context, socket net.Conn) *Conn {
	c := &Conn{socket: socket, invocations: map[oid]oid{}, detach: context.AfterFunc(ctx, func() { _ = socket.Close() })}
	c.greet()
	c.manager = c.query(c.query(serviceManager, anyInterface), createInstance.in)
	c.factory = c.query(c.Service("com.sun.star.script.Invocation").id(), createWith.in)
	return c
}

// Close disconnects.
func (c *Conn) Close() {
	c.detach()
	_ = c.socket.Close()
}

// Err returns the first error.
func (c *Conn) Err() error { return cmp.Or(c.err, c.in.err) }

func (c *Conn) send(message []byte) {
	if c.Err() == nil {
		block := encoder{}
		block.long(len(message))
		block.long(1)
		_, c.err = c.socket.Write(append(block.data, message...))
	}
}

// receive reads the next message up to its body. LibreOffice puts one in each block.
func (c *Conn) receive() (flags byte, called int, thread string) {
	var head [8]byte
	if c.Err() != nil {
		return 0, 0, ""
	}
	if _, c.err = io.ReadFull(c.socket, head[:]); c.err != nil {
		return 0, 0, ""
	}
	size := binary.BigEndian.Uint32(head[:])
	if size > maxBlock {
		c.err = errors.New("the answer is too long")
		return 0, 0, ""
	}
	c.in.data = make([]byte, size)
	_, c.err = io.ReadFull(c.socket, c.in.data)
	if flags = byte(c.in.unsigned(1)); flags&longHeader == 0 { // A request like the last, of another function.
		return isRequest, int(flags), ""
	}
	if flags&isRequest != 0 {
		called = int(c.in.unsigned(1))
		if flags&hasType != 0 {
			c.in.typeName()
		}
		if flags&hasObject != 0 {
			c.in.name(&c.in.objects)
		}
	}
	if flags&hasThread != 0 {
		thread = c.in.name(&c.in.threads)
	}
	return flags, called, thread
}

// greet agrees to the one change of the protocol that LibreOffice opens with:
// that each request carries a context.
func (c *Conn) greet() {
	var thread string
	for _, expected := range []int{requestChange, commitChange} {
		_, called, named := c.receive()
		if thread = cmp.Or(named, thread); called != expected {
			c.err = cmp.Or(c.Err(), errMalformed)
		}
		reply := encoder{[]byte{longHeader | hasThread}}
		reply.name(thread)
		if expected == requestChange {
			reply.long(1) // Go ahead.
		}
		c.send(reply.data)
	}
}

// call returns the results of a function, which have these types.
func (c *Conn) call(object oid, f function, arguments func(*encoder), results ...string) (first any) {
	if object == "" {
		c.err = cmp.Or(c.Err(), errors.New("LibreOffice lacks an object that was expected"))
	}
	request := encoder{[]byte{longHeader | isRequest | hasType | hasObject | hasThread, f.number}}
	request.namedType(classInterface, f.in)
	request.name(string(object))
	request.name("deskhand")
	request.name("") // The context.
	arguments(&request)
	c.send(request.data)
	flags, _, _ := c.receive()
	for flags&isRequest != 0 { // It can only be a release, which takes no answer.
		flags, _, _ = c.receive()
	}
	if c.Err() == nil && flags&raised != 0 {
		c.err = fmt.Errorf("%w: %.80s", ErrRaised, c.in.exception())
	}
	for i := 0; i < len(results) && c.Err() == nil; i++ {
		if result := c.in.value(results[i], 0); i == 0 {
			first = result
		}
	}
	return first
}

// query returns an object as one of its interfaces, which must be done before that is called.
func (c *Conn) query(object oid, name string) oid {
	found, _ := c.call(object, queryInterface, func(e *encoder) { e.namedType(classInterface, name) }, "any").(oid)
	return found
}

// Service returns a new instance of a service.
func (c *Conn) Service(name string) Value {
	return Value{c, c.call(c.manager, createInstance, func(e *encoder) { e.text(name) }, anyInterface)}
}

func (c *Conn) values(e *encoder, values ...any) { c.err = cmp.Or(c.err, e.values(values)) }

// Value is an object, or anything else that a call returns.
type Value struct {
	conn *Conn
	is   any
}

func (v Value) id() oid {
	id, _ := v.is.(oid)
	return id
}

func (v Value) invocation() oid {
	c := v.conn
	if c.invocations[v.id()] == "" {
		made, _ := c.call(c.factory, createWith, func(e *encoder) { c.values(e, v) }, anyInterface).(oid)
		c.invocations[v.id()] = c.query(made, invoke.in)
	}
	return c.invocations[v.id()]
}

// Call calls a method. An argument is a bool, an int, a string, a [][]string, English or an object.
func (v Value) Call(method string, arguments ...any) Value {
	return Value{v.conn, v.conn.call(v.invocation(), invoke, func(e *encoder) {
		e.text(method)
		v.conn.values(e, arguments...)
	}, "any", "[]short", "[]any")}
}

// Has reports whether v is an object with a method.
func (v Value) Has(method string) bool {
	return v.id() != "" && v.conn.call(v.invocation(), hasMethod, func(e *encoder) { e.text(method) }, "boolean") == true
}

// Get returns a property.
func (v Value) Get(property string) Value { return v.Call("getPropertyValue", property) }

// Each yields the members of a collection that has an index.
func (v Value) Each(yield func(int, Value) bool) {
	for i := range v.Call("getCount").Int() {
		if v.conn.Err() != nil || !yield(i, v.Call("getByIndex", i)) {
			return
		}
	}
}

// Items returns those of a sequence, or the fields of a struct.
func (v Value) Items() []Value {
	raw, _ := v.is.([]any)
	items := make([]Value, len(raw))
	for i := range raw {
		items[i] = Value{v.conn, raw[i]}
	}
	return items
}

// Text returns a string, or "" for anything else.
func (v Value) Text() string {
	text, _ := v.is.(string)
	return text
}

// Int returns an integer, or 0 for anything else.
func (v Value) Int() int {
	n, _ := v.is.(int)
	return n
}

// Bool reports whether v is true.
func (v Value) Bool() bool {
	is, _ := v.is.(bool)
	return is
}
