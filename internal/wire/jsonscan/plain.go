package jsonscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/segmentio/asm/ascii"
)

// A plain byte is ASCII that stands for itself in a string: no control
// character, quote or backslash. Nearly all of a frame is made of them.

// skipPlain returns the offset of the first byte from i on that is not plain.
func skipPlain(data []byte, i int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	const longRun = 256
	for long := i + longRun; i+8 <= len(data); {
		// Eight at a time: a subtraction sets the top bit of a byte that is too small for it.
		w := binary.LittleEndian.Uint64(data[i:])
		if found := (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & tops; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
		i += 8
		if i == long {
			i = skipPlainBlocks(data, i)
		}
	}
	for c := at(data, i); c >= ' ' && c < 0x80 && c != '"' && c != '\\'; c = at(data, i) {
		i++
	}
	return i
}

// skipPlainBlocks passes whole blocks with vector instructions. A block is
// searched three times, so it is small enough to stay in the nearest cache.
func skipPlainBlocks(data []byte, i int) int {
	const size = 4 << 10
	for ; i+size <= len(data); i += size {
		block := data[i : i+size]
		if bytes.IndexByte(block, '"') >= 0 || bytes.IndexByte(block, '\\') >= 0 || !ascii.ValidPrint(block) {
			break
		}
	}
	return i
}
