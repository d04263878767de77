// Package acp runs agent programs that speak version 1 of the Agent Client
// Protocol, and turns their sessions into chat completions.
//
// Most embedders need only [Profile], to configure an engine's agents. The rest
// is what the engine's pool is built from: a [Launcher] starts a [Process], which
// runs the turns of each [Conversation].
package acp
