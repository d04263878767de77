package main

/*
#cgo LDFLAGS: -ldl -lpthread
#include <stdlib.h>
#include "abi.h"
*/
import "C"

import (
	"encoding/json"
	"fmt"
	"time"
	"unsafe"
)

// shutdownTimeout bounds the wait for calls in flight when the process is about to exit.
const shutdownTimeout = 2 * time.Second

func checkPlatform() error { return nil }

func loadLibrary(path string) error {
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	if reason := C.host_load(cPath); reason != nil {
		return fmt.Errorf("%s; it must be cua-driver's libcua_driver_sdk.so for this machine, which needs Debian's libx11-6, libxi6 and libxkbcommon0",
			C.GoString(reason))
	}
	return nil
}

// An instance is the runtime, running in this process.
type instance struct{ handle unsafe.Pointer }

// newInstance starts the library that loadLibrary has loaded.
func newInstance(createOptions []byte) (driver, error) {
	var handle unsafe.Pointer
	reply := C.host_create(pointer(createOptions), C.size_t(len(createOptions)), &handle) //nolint:gocritic // it flags the check that cgo generates
	if _, err := take(reply); err != nil {
		return nil, fmt.Errorf("start the runtime: %w", err)
	}
	return instance{handle}, nil
}

func (i instance) version() (string, error) {
	raw, err := take(C.host_metadata(i.handle))
	if err != nil {
		return "", err
	}
	var metadata struct {
		Version string `json:"driver_version"`
	}
	err = json.Unmarshal(raw, &metadata)
	return metadata.Version, err
}

func (i instance) listTools() ([]byte, error) {
	return take(C.host_list_tools(i.handle))
}

func (i instance) callTool(name string, arguments json.RawMessage) ([]byte, error) {
	return take(C.host_invoke(i.handle, pointer([]byte(name)), C.size_t(len(name)), pointer(arguments), C.size_t(len(arguments))))
}

// close ends the runtime's sessions. The handle is left to the process's exit,
// because a stuck call may still be using it.
func (i instance) close() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		C.host_free(C.host_shutdown(i.handle))
	}()
	select {
	case <-done:
	case <-time.After(shutdownTimeout):
	}
}

func pointer(b []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(b)) }

// take copies a reply out of the library's memory and frees it.
func take(reply C.host_reply) ([]byte, error) {
	defer C.host_free(reply)
	if reply.status != 0 {
		return nil, fmt.Errorf("%s (runtime status %d)", goBytes(reply.error), reply.status)
	}
	return goBytes(reply.result), nil
}

func goBytes(buf C.host_buf) []byte { return C.GoBytes(unsafe.Pointer(buf.data), C.int(buf.len)) }
