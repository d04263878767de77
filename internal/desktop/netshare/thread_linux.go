package netshare

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A thread is known by its id on this machine. We may look into the sandbox's,
// whatever they forbid, because we own their user namespace.
type thread int

func (t thread) path(name string) string { return fmt.Sprintf("/proc/%d/%s", t, name) }

// field returns the word that follows label in one of the thread's files.
func (t thread) field(name, label string) string {
	text, _ := os.ReadFile(t.path(name))
	_, rest, _ := strings.Cut(string(text), "\n"+label+"\t")
	word, _, _ := strings.Cut(rest, "\n")
	return word
}

// network returns the inode of the thread's network namespace.
func (t thread) network() (uint64, error) {
	var info unix.Stat_t
	err := unix.Stat(t.path("ns/net"), &info)
	return info.Ino, err
}

// read fills raw from the thread's memory, or its start if the memory ends sooner.
func (t thread) read(pointer uint64, raw []byte) error {
	ours := unix.Iovec{Base: &raw[0]}
	ours.SetLen(len(raw))
	_, err := unix.ProcessVMReadv(int(t), []unix.Iovec{ours}, []unix.RemoteIovec{{Base: uintptr(pointer), Len: len(raw)}}, 0)
	return err
}

// address reads an internet address from the thread's memory.
func (t thread) address(pointer uint64) (netip.AddrPort, error) {
	var raw [unix.SizeofSockaddrInet6]byte
	if err := t.read(pointer, raw[:]); err != nil {
		return netip.AddrPort{}, err
	}
	port := binary.BigEndian.Uint16(raw[2:])
	switch binary.NativeEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port), nil
	case unix.AF_INET6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port), nil
	}
	return netip.AddrPort{}, unix.EAFNOSUPPORT
}

// process returns the first thread of the thread's process.
func (t thread) process() (thread, error) {
	pid, err := strconv.Atoi(t.field("status", "Tgid:"))
	return thread(pid), err
}

// descriptorsOf returns the numbers of the thread's descriptors whose links in /proc have a target.
func (t thread) descriptorsOf(target string) (numbers []int) {
	dir, err := os.Open(t.path("fd"))
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // It fails only if the thread has ended.
	link := make([]byte, len(target)+1)
	for _, name := range names {
		if n, err := unix.Readlinkat(int(dir.Fd()), name, link); err == nil && string(link[:n]) == target {
			number, _ := strconv.Atoi(name)
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// descriptor returns our copy of one of the thread's descriptors.
func (t thread) descriptor(number int) (int, error) {
	pid, err := t.process()
	if err != nil {
		return 0, err
	}
	process, err := unix.PidfdOpen(int(pid), 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(process) }()
	return unix.PidfdGetfd(process, number, 0)
}

func (t thread) closesOnExec(number int) bool {
	flags, _ := strconv.ParseUint(t.field(fmt.Sprint("fdinfo/", number), "flags:"), 8, 32)
	return flags&unix.O_CLOEXEC != 0
}
