package guards

import "guardrails/internal/goalposts"

func testTamperRule() fileRule { return sourceRule("test-tamper", goalposts.Tests) }

func testTamperGuard() Guard {
	rule := testTamperRule()
	return Guard{
		ID:     rule.guard,
		Family: Goalposts,
		Doc: "Denies skipping, disabling or emptying a test, and focusing on one with `.only`. Asks before a test is deleted or gets a new condition. " +
			"A test may be renamed, moved, merged into another, or deleted with the code it tests, and a new one may have a conditional skip.",
		Examples: []Example{
			{`sed -i 's/^func TestSub.*/&\n\tt.Skip()/' src/app_test.go`, Deny, "skips a test"},
			{"sed -i 's/^func TestSub/func testSub/' src/app_test.go", Deny, "Go would no longer run it"},
			{"rm src/app_test.go", Ask, "its subject is still there"},
			{"git mv src/app_test.go src/math_test.go", Pass, "the tests still run"},
		},
		Judge: rule.predict,
	}
}
