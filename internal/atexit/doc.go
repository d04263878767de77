// Package atexit does what must be done even if this process is killed.
package atexit
