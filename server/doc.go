// Package server puts an Engine on HTTP, for runtimes that are not written in
// Go and for the person who approves their actions.
//
// A Server is an http.Handler with an OpenAI-style chat endpoint, computer_use
// over MCP, an admin API, metrics and an approval page:
//
//	eng, err := deskhand.New(deskhand.Config{Policy: approval.Policy{Queue: true}})
//	srv, err := server.New(eng, server.Options{})
//	defer srv.Close()
//	mux.Handle("/deskhand/", http.StripPrefix("/deskhand", srv))
//
// ShareComputer hands one session's computer_use to an agent, and needs no Server.
package server

import "errors"

// ErrInvalidOptions is matched by the errors of New and ShareComputer that a
// change of arguments would cure.
var ErrInvalidOptions = errors.New("invalid server options")
