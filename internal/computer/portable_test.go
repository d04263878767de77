package computer_test

import (
	"path"
	"reflect"
	"runtime"
	"testing"
)

// portableTests are all those of the rig but three, which are about flaws and
// password roles that only the driver on Linux has.
var portableTests = []func(*testing.T){
	TestBoundsAndClicksShareTheScreenshotsPixels,
	TestScalesAreMeasuredNeverGuessed,
	TestAnUnchangedImageIsLeftOutAtMostTwice,
	TestTheWholeScreenIsCapturedUnderItsSettingWhichIsRestored,
	TestASlowAppGetsTimeAndIsNamedAsTheCause,
	TestQueryFiltersAndKeepsTheNumbers,
	TestADegradedCaptureSaysWhy,
	TestCaptureAfterFollowsOnlyASuccessAndNeverSpoilsIt,
	TestTheEngineNeverEscalates,
	TestARaiseThatLandedIsNeverCalledNothing,
	TestElementsWorkThoughTheDriverListsNoTools,
	TestABatchStopsAtItsFirstFailure,
	TestAGrantRevokedWhileWaitingForTheSeatNoLongerHolds,
	TestALaunchWaitsForAnotherSessionsForegroundInput,
	TestARepeatWaitsWhileTheFirstCanLandAndThenNeedsACapture,
	TestARepeatStillSaysThatTheFirstMayLand,
	TestHardBlocksHoldOnEveryPathEvenUnderBypass,
	TestRawCallsNeedTheKeyOfWhatTheyDo,
	TestARawToolWithOnlyAPidIsPinnedToTheWindow,
	TestARawCaptureIsACapture,
	TestTheApprovalPageTakesNoInput,
	TestInputMayRepeatAnyNameThatSelectedTheWindow,
	TestASiblingWindowNeverStandsInForTheTarget,
	TestFocusAppSelectsAndRetiresTheElements,
	TestVerdictsInBothDialects,
	TestTheDriversAccountIsCarried,
	TestTypedTextStaysOutOfEventsJournalAndLog,
	TestInputGoesThroughTheDriverThatChoseItsWindow,
	TestCaptureAfterDoesNotCarryTheTargetToANewDriver,
	TestTheDriversListIsTidied,
	TestWaitForSeesStaticTextAndWindows,
	TestReadGivesTheWholeTextInPages,
	TestOnlyChangesKeepsTheNumbers,
	TestCaptureAfterFollowsADialogAndBack,
	TestABatchsLastImageIsItsOwn,
	TestAutoClimbsOnlyAfterARefusalAndNeedsThatKey,
	TestTheClipboardOfASharedDesktopNeedsAGrant,
	TestEachModeReturnsItsParts,
	TestTruncationIsAlwaysStated,
	TestAnEmptyCaptureIsAnErrorWithItsCause,
	TestElementsAreReadFromTextAndAddressedBySnapshot,
	TestDenyRulesGoByEffect,
	TestAnActionNeedsOnlyItsOwnKey,
	TestWaitForKeepsItsTextOffTheCommandLine,
	TestAnUnknownActionIsNotEchoedWhole,
	TestEachParameterIsDelivered,
	TestWhatCannotBeDeliveredIsRefused,
	TestPixelsAreNotSentToAResizedWindow,
	TestWaitForSucceedsOnlyOnWhatIsSeen,
	TestLongTextGoesInPiecesUnderOneKey,
	TestTheDriverGetsNoMoreTextOnceTheWindowHasGone,
	TestControlCharactersAreNotTyped,
	TestRawInputCannotLeaveTheTarget,
	TestTheScreenIsATargetThroughTheDriversDesktopScope,
	TestInputToTheScreenNeedsBothItsKeys,
	TestSelectionGoesByTiers,
	TestANameThatMatchesNothingFailsWithTheCandidates,
	TestWindowRowsAreReadOneAtATime,
}

// TestTheToolOn runs them again on the other systems. newRig reads the system in the test's name.
func TestTheToolOn(t *testing.T) {
	for _, system := range otherSystems {
		for _, test := range portableTests {
			name := path.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name())[1:]
			t.Run(system+"/"+name, test)
		}
	}
}
