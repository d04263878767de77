// Package deskhand works a desktop through cua-driver, and runs agent CLIs
// through the Agent Client Protocol, and stays truthful when those child
// processes crash, hang or print garbage.
//
//	eng, err := deskhand.New(deskhand.Config{Approver: ask})
//	defer eng.Close()
//	s, err := eng.Session("chat-42")  // the driver starts on first use
//	res, err := s.DoJSON(ctx, args)   // the model's arguments, as they came
//
// It promises that:
//
//   - an input or a prompt is written to a child at most once;
//   - every call ends, with an outcome that says whether it may be repeated;
//   - nothing changes without a grant;
//   - input goes only to what was observed, and after an unknown outcome waits
//     for a fresh capture;
//   - nothing is left behind, and no secret or typed text gets out.
//
// The data types are in package messages, with aliases here for the common ones.
package deskhand
