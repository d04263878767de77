// Package vendors uses Deskhand beside the model vendors' Go SDKs and the
// OpenTelemetry SDK. It is a module of its own, as an embedder's program is, so
// that none of them becomes a requirement of Deskhand.
//
// The programs anthropic, openai and gemini each let that vendor's model work a
// private desktop through its own computer tool.
package vendors
