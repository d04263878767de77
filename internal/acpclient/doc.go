// Package acpclient is version 1 of the Agent Client Protocol on the wire: the
// connection, the file bridge, and the translation of sessions into chat
// completions. It knows no actor.
//
// A [Launcher] starts a [Process], which runs the turns of each [Conversation].
package acpclient
