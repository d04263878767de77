// Package acp is version 1 of the Agent Client Protocol on the wire: the
// connection, the file bridge, and the translation of sessions into chat
// completions. It knows no actor.
//
// An embedder needs only [Profile], which goes in deskhand.Config.Agents; the
// [Shipped] ones work without being listed there. Beneath the engine, a
// [Launcher] starts a [Process], which runs the turns of each [Conversation].
package acp
