package uno

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
)

// The classes of type, numbered as in the protocol.
const (
	classBool      = 2
	classLong      = 6
	classString    = 12
	classAny       = 14
	classEnum      = 15
	classStruct    = 17
	classSequence  = 20
	classInterface = 22
)

// simpleTypes has the name of each class up to classAny.
var simpleTypes = []string{
	"void", "char", "boolean", "byte", "short", "unsigned short", "long", "unsigned long", "hyper", "unsigned hyper",
	"float", "double", "string", "type", "any",
}

var integerSizes = map[string]int{
	"char": 2, "byte": 1, "short": 2, "unsigned short": 2, "long": 4, "unsigned long": 4, "hyper": 8, "unsigned hyper": 8, "float": 4,
}

// structs has the fields of those that the engine is given. The wire does not describe them.
var structs = map[string][]string{"com.sun.star.table.CellRangeAddress": {"short", "long", "long", "long", "long"}}

var interfaceName = regexp.MustCompile(`\.X[A-Z]\w*$`)

const (
	uncached   = 0xffff
	newType    = 0x80
	longLength = 0xff
	maxNesting = 16
)

// An oid names an object. It is empty for none.
type oid string

// English is the locale of the United States, as an argument.
type English struct{}

type encoder struct{ data []byte }

func (e *encoder) bytes(b ...byte) { e.data = append(e.data, b...) }

func (e *encoder) long(n int) { e.data = binary.BigEndian.AppendUint32(e.data, uint32(n)) }

func (e *encoder) length(n int) {
	if e.bytes(byte(min(n, longLength))); n >= longLength {
		e.long(n)
	}
}

func (e *encoder) text(s string) {
	e.length(len(s))
	e.data = append(e.data, s...)
}

// name writes the id of an object or of a thread.
func (e *encoder) name(s string) {
	e.text(s)
	e.data = binary.BigEndian.AppendUint16(e.data, uncached)
}

func (e *encoder) namedType(class byte, name string) {
	e.bytes(class | newType)
	e.data = binary.BigEndian.AppendUint16(e.data, uncached)
	e.text(name)
}

// values writes a sequence of any.
func (e *encoder) values(values []any) error {
	e.length(len(values))
	for _, value := range values {
		switch v := value.(type) {
		case bool:
			e.bytes(classBool, map[bool]byte{true: 1}[v])
		case int:
			e.bytes(classLong)
			e.long(v)
		case string:
			e.bytes(classString)
			e.text(v)
		case Value:
			e.namedType(classInterface, anyInterface)
			e.name(string(v.id()))
		case English:
			e.namedType(classStruct, "com.sun.star.lang.Locale")
			for _, field := range []string{"en", "US", ""} {
				e.text(field)
			}
		case [][]string:
			e.namedType(classSequence, "[][]string")
			e.length(len(v))
			for _, row := range v {
				e.length(len(row))
				for _, cell := range row {
					e.text(cell)
				}
			}
		default:
			return fmt.Errorf("a %T cannot be sent", v)
		}
	}
	return nil
}

// A decoder reads one message after another, which share its caches. After an
// error it gives zeros.
type decoder struct {
	data                    []byte
	types, objects, threads [256]string
	err                     error
}

var errMalformed = errors.New("the answer is malformed")

func (d *decoder) take(n int) (taken []byte) {
	if d.err == nil && (n < 0 || n > len(d.data)) {
		d.err = errMalformed
	}
	if d.err == nil {
		taken, d.data = d.data[:n], d.data[n:]
	}
	return taken
}

func (d *decoder) unsigned(size int) (n uint64) {
	for _, b := range d.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (d *decoder) length() int {
	if n := d.unsigned(1); n < longLength {
		return int(n)
	}
	return int(d.unsigned(4))
}

func (d *decoder) text() string { return string(d.take(d.length())) }

// cached stores a name that was sent in full, and looks up one that was not.
func (d *decoder) cached(cache *[256]string, index uint64, name string) string {
	if index >= uint64(len(cache)) {
		return name
	}
	if name != "" {
		cache[index] = name
	}
	return cache[index]
}

func (d *decoder) name(cache *[256]string) string {
	name := d.text()
	return d.cached(cache, d.unsigned(2), name)
}

func (d *decoder) typeName() (class int, name string) {
	flags := int(d.unsigned(1))
	if class = flags &^ newType; class <= classAny {
		return class, simpleTypes[class]
	}
	index := d.unsigned(2)
	if flags&newType != 0 {
		name = d.text()
	}
	return class, d.cached(&d.types, index, name)
}

// value reads a value of a type as nil, a bool, an int, a float64, a string, an oid or a []any.
func (d *decoder) value(name string, depth int) any {
	if depth > maxNesting {
		d.err = errMalformed
	}
	element, isSequence := strings.CutPrefix(name, "[]")
	switch {
	case d.err != nil || name == "void":
		return nil
	case name == "string":
		return d.text()
	case name == "boolean":
		return d.unsigned(1) != 0
	case name == "double":
		return math.Float64frombits(d.unsigned(8))
	case integerSizes[name] > 0:
		if name == "long" {
			return int(int32(d.unsigned(4)))
		}
		return int(d.unsigned(integerSizes[name]))
	case name == "any":
		return d.anyValue(depth + 1)
	case isSequence:
		return d.sequence(element, depth+1)
	case structs[name] != nil:
		var fields []any
		for _, field := range structs[name] {
			fields = append(fields, d.value(field, depth+1))
		}
		return fields
	case interfaceName.MatchString(name):
		return oid(d.name(&d.objects))
	default:
		d.err = fmt.Errorf("%w: it has the unknown type %.80q", errMalformed, name)
		return nil
	}
}

func (d *decoder) sequence(element string, depth int) (items []any) {
	count := d.length()
	if count > len(d.data) || element == "void" {
		d.err = errMalformed
	}
	for ; count > 0 && d.err == nil; count-- {
		items = append(items, d.value(element, depth))
	}
	return items
}

func (d *decoder) anyValue(depth int) any {
	switch class, name := d.typeName(); class {
	case classEnum:
		return d.value("long", depth)
	case classInterface:
		return oid(d.name(&d.objects))
	default:
		return d.value(name, depth)
	}
}

// exception returns the name of the innermost exception. Its message could quote what was sent.
func (d *decoder) exception() (name string) {
	for range maxNesting {
		if _, name = d.typeName(); !strings.HasSuffix(name, "TargetException") {
			break
		}
		d.text()
		d.name(&d.objects)
	}
	return name
}
