// Package messages holds what callers and actors exchange: actions, results,
// approval requests, events and chat turns. It is plain data, with the JSON
// that the command and the servers use. Structs may gain fields, so name the
// fields in literals.
package messages
