// Package acpclient speaks version 1 of the Agent Client Protocol, and turns an
// agent's sessions into chat completions. It knows no actor.
//
// A [Launcher] starts a [Process], which runs the turns of each [Conversation].
package acpclient
