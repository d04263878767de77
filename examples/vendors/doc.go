// Package vendors uses Deskhand beside the model vendors' Go SDKs and the
// OpenTelemetry SDK. It is a module of its own, as an embedder's program is, so
// that none of them becomes a requirement of Deskhand.
package vendors
