// Package surfacetest is the one suite that every back end passes. It works an app
// through the public engine, and judges each result by what that app kept.
//
// A new back end joins with a test that gives runSuite a Subject: an engine's Config,
// and an App that the engine reaches by that back end.
package surfacetest
