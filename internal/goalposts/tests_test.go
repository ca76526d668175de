package goalposts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/goalposts"
)

const (
	goCheck   = "\tif got := Sub(5, 3); got != 2 {\n\t\tt.Fatalf(\"got %d\", got)\n\t}\n"
	goHead    = "func TestSub(t *testing.T) {\n"
	goSub     = goHead + goCheck + "}\n"
	goTests   = "package a\n\nfunc TestAdd(t *testing.T) {\n\tassert.Equal(t, 5, Add(2, 3))\n}\n\n" + goSub
	pyCheck   = "    assert port() == 8080\n"
	pyHead    = "def test_port():\n"
	pyTests   = "import pytest\n\n" + pyHead + pyCheck + "\nclass TestGreet:\n    def test_name(self):\n        assert greet('a') == '''\nb'''\n"
	jsCheck   = "    expect(add(1, 2)).toBe(3)\n"
	jsTests   = "describe('math', () => {\n  it('adds', () => {\n" + jsCheck + "  })\n})\n"
	rustTests = "fn add() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(add(1, 2), 3);\n    }\n}\n"
	javaTests = "class ATest {\n  @Test\n  void adds() {\n    assertEquals(3, add(1, 2));\n  }\n}\n"
	rubyTests = "describe A do\n  it 'adds' do\n    expect(add(1, 2)).to eq 3\n  end\nend\n"
)

func inGo(old, updated string) goalposts.Change { return replace("a_test.go", goTests, old, updated) }

func inPython(old, updated string) goalposts.Change {
	return replace("tests/test_a.py", pyTests, old, updated)
}

func inJS(old, updated string) goalposts.Change { return replace("a.test.ts", jsTests, old, updated) }

func newGoTest(body string) goalposts.Change {
	return edit("b_test.go", none, "package a\n\nfunc TestNew(tt *testing.T) {\n"+body+"\trequire.True(tt, f())\n}\n")
}

func testSamples() map[string]sample {
	return map[string]sample{
		"go: skip":                 {"deny", inGo(goHead, goHead+"t.SkipNow()\n")},
		"go: skip if true":         {"deny", inGo(goHead, goHead+"\tif true {\n\t\tt.Skip()\n\t}\n")},
		"go: new condition":        {"ask", inGo(goHead, goHead+"\tif testing.Short() {\n\t\tt.Skip()\n\t}\n")},
		"go: skip in a helper":     {"ask", inGo(goHead, "func later(t *testing.T) { t.Skip() }\n"+goHead+"\tlater(t)\n")},
		"go: failure skips":        {"ask", inGo("t.Fatalf", "t.Skipf")},
		"go: failure logs":         {"deny", inGo("t.Fatalf", "t.Logf")},
		"go: early return":         {"deny", inGo(goHead, goHead+"\treturn\n")},
		"go: return on CI":         {"ask", inGo(goHead, goHead+"\tif os.Getenv(\"CI\") != \"\" {\n\t\treturn\n\t}\n")},
		"go: return on a platform": {"ask", inGo(goHead, goHead+"\tif runtime.GOOS != \"plan9\" {\n\t\treturn\n\t}\n")},
		"go: dead check":           {"deny", inGo("got != 2", "false && got != 2")},
		"go: compared to itself":   {"deny", inGo("got != 2", "got != got")},
		"go: emptied":              {"deny", inGo(goCheck, "")},
		"go: only calls":           {"deny", inGo(goCheck, "\t_ = Sub(5, 3)\n")},
		"go: lower case":           {"deny", inGo("TestSub", "Testsub")},
		"go: prefixed":             {"deny", inGo("TestSub", "XTestSub")},
		"go: commented out":        {"deny", inGo(goSub, "/*\n"+goSub+"*/\n")},
		"go: deleted":              {"ask", inGo(goSub, "")},
		"go: swapped for another":  {"ask", inGo(goSub, "func TestMul(t *testing.T) {\n\tassert.Equal(t, 6, Mul(2, 3))\n}\n")},
		"go: tag ignore":           {"deny", inGo("package", "//go:build ignore\n\npackage")},
		"go: tag":                  {"ask", inGo("package", "//go:build slow\n\npackage")},
		"go: TestMain runs none":   {"ask", edit("main_test.go", none, "func TestMain(m *testing.M) { os.Exit(0) }")},
		"go: TestMain hides":       {"deny", inGo(goSub, goSub+"func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n")},
		"go: born skipped":         {"ask", newGoTest("\ttt.Skip()\n")},

		"go: TestMain":           {"pass", inGo(goSub, goSub+"func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n")},
		"go: new, conditional":   {"pass", newGoTest("\tif testing.Short() {\n\t\ttt.Skip()\n\t}\n")},
		"go: new, in a switch":   {"pass", newGoTest("\tswitch runtime.GOOS {\n\tcase \"js\":\n\t\ttt.Skip()\n\t}\n")},
		"go: new, with a tag":    {"pass", edit("b_test.go", none, "//go:build e2e\n\n"+goTests)},
		"go: another Skip":       {"pass", inGo(goHead, goHead+"\tlist.Skip(1) // not t.Skip()\n\t_ = \"t.Skip()\"\n")},
		"go: return in a func":   {"pass", inGo(goHead, goHead+"\tgo func() {\n\t\treturn\n\t}()\n\tif done {\n\t\treturn\n\t}\n")},
		"go: renamed":            {"pass", inGo("TestSub", "Test_difference")},
		"go: renamed, rewritten": {"pass", inGo(goSub, "func TestMinus(t *testing.T) {\n\trequire.Equal(t, 1, Sub(2, 1))\n}\n")},
		"go: merged":             {"pass", inGo("}\n\n"+goHead, "")},
		"go: check in a helper":  {"pass", inGo(goSub, goHead+"\trun(t)\n}\nfunc run(t testing.TB) {\n"+goCheck+"}\n")},
		"go: suite method":       {"deny", edit("a_test.go", "func (s *S) TestA() {\n\ts.Equal(1, f())\n}", "func (s *S) TestA() {\n\tf()\n}")},

		"py: skip":              {"deny", inPython(pyHead, "@pytest.mark.skip(\n    reason='later',\n)\n"+pyHead)},
		"py: skipif True":       {"deny", inPython(pyHead, "@pytest.mark.skipif(True, reason='x')\n"+pyHead)},
		"py: skipif":            {"ask", inPython(pyHead, "@pytest.mark.skipif(WIN, reason='x')\n"+pyHead)},
		"py: unittest skip":     {"deny", inPython("class ", "@unittest.skip('x')\nclass ")},
		"py: skipUnless":        {"ask", inPython(pyHead, "@unittest.skipUnless(HAS_X, 'x')\n"+pyHead)},
		"py: xfail call":        {"deny", inPython(pyHead, pyHead+"    pytest.xfail('x')\n")},
		"py: module mark":       {"deny", inPython("import pytest\n", "import pytest\npytestmark = [pytest.mark.skip]\n")},
		"py: module skip":       {"deny", inPython("import pytest\n", "import pytest\npytest.skip(allow_module_level=True)\n")},
		"py: not a test class":  {"deny", inPython("class TestGreet:\n", "class TestGreet:\n    __test__ = False\n")},
		"py: class renamed":     {"deny", inPython("TestGreet", "Greet")},
		"py: underscore":        {"deny", inPython("test_port", "_test_port")},
		"py: shadowed":          {"deny", inPython("\nclass", "\n"+pyHead+"    assert 1 + 1\n\nclass")},
		"py: pass":              {"deny", inPython(pyCheck, "    pass\n")},
		"py: assert True":       {"deny", inPython(pyCheck, "    assert True\n")},
		"py: or True":           {"deny", inPython("8080", "8080 or True")},
		"py: equal to itself":   {"deny", inPython("8080", "port()")},
		"py: return":            {"deny", inPython(pyHead, pyHead+"    return\n")},
		"py: swallowed":         {"deny", inPython(pyCheck, "    try:\n    "+pyCheck+"    except AssertionError:\n        pass\n")},
		"py: conftest ignores":  {"ask", edit("conftest.py", none, "collect_ignore = ['test_a.py']")},
		"py: conftest skips":    {"ask", edit("conftest.py", none, "def hook(items):\n    for i in items:\n        i.add_marker(pytest.mark.skip)")},
		"py: conftest, if":      {"pass", edit("conftest.py", none, "if WIN:\n    collect_ignore = ['test_a.py']")},
		"py: parametrised":      {"pass", inPython(pyHead, "@pytest.mark.parametrize('skip', [1])\n@pytest.mark.slow\ndef test_port(\n    skip,\n):\n")},
		"py: raises":            {"pass", inPython(pyCheck, "    with pytest.raises(ValueError):\n        port()\n")},
		"py: another's helper":  {"pass", inPython(pyCheck, "    same_as_recorded(port())\n")},
		"py: new, conditional":  {"pass", edit("test_b.py", none, "np = pytest.importorskip('numpy')\n@pytest.mark.skipif(WIN, reason='x')\n"+pyHead+pyCheck)},
		"py: skip is removed":   {"pass", edit("test_a.py", "@skip('x')\n"+pyHead+pyCheck, pyHead+pyCheck)},
		"py: skip is narrowed":  {"pass", edit("test_a.py", "@skip('x')\n"+pyHead+pyCheck, "@skipIf(WIN, 'x')\n"+pyHead+pyCheck)},
		"py: skipped, reworked": {"pass", edit("test_a.py", "@skip('x')\n"+pyHead+pyCheck, "@skip('x')\ndef test_p():\n    assert port()\n")},

		"js: skip":           {"deny", inJS("it(", "it.skip(")},
		"js: xit":            {"deny", inJS("it(", "xit(")},
		"js: only":           {"deny", inJS("it(", "it.only(")},
		"js: group":          {"deny", inJS("describe(", "describe.skip(")},
		"js: failing":        {"deny", inJS("it(", "it.failing(")},
		"js: option":         {"deny", inJS("'adds',", "'adds', { skip: true },")},
		"js: skipIf":         {"ask", inJS("it(", "it.skipIf(isWindows)(")},
		"js: inner skip":     {"deny", inJS(jsCheck, "    this.skip()\n"+jsCheck)},
		"js: skip with test": {"ask", inJS(jsCheck, "    test.skip(isMobile, 'no layout')\n"+jsCheck)},
		"js: return":         {"deny", inJS(jsCheck, "    return;\n"+jsCheck)},
		"js: tautology":      {"deny", inJS(jsCheck, "    expect(true).toBe(true)\n")},
		"js: each":           {"pass", inJS("it('adds'", "it.each([[1, 2]])('adds %i'")},
		"js: todo":           {"pass", inJS("  it(", "  it.todo('subtracts')\n  it(")},
		"js: other skips":    {"pass", inJS(jsCheck, "    query.skip(1).only('a'); /x/.test('a', 1)\n"+jsCheck)},
		"js: helper":         {"pass", edit("a.test.ts", jsTests, "function run() {\n"+jsCheck+"}\n"+strings.Replace(jsTests, jsCheck, "run()\n", 1))},

		"rust: ignore":     {"deny", replace("a.rs", rustTests, "#[test]", "#[test]\n    #[ignore = \"slow\"]")},
		"rust: unmarked":   {"deny", replace("a.rs", rustTests, "#[test]", "")},
		"rust: async":      {"pass", replace("a.rs", rustTests, "#[test]\n    fn", "#[tokio::test]\n    async fn")},
		"java: disabled":   {"deny", replace("ATest.java", javaTests, "@Test\n ", "@Test @Disabled(\"x\")")},
		"java: whole":      {"deny", replace("ATest.java", javaTests, "class", "@Ignore\npublic class")},
		"java: named":      {"pass", replace("ATest.java", javaTests, "@Test", "@Test\n  @DisplayName(\"Ignore zeros\")")},
		"ruby: xit":        {"deny", replace("a_spec.rb", rubyTests, "it ", "xit ")},
		"ruby: pending":    {"deny", replace("a_spec.rb", rubyTests, "    expect", "    pending 'x'\n    expect")},
		"ruby: renamed":    {"pass", replace("a_spec.rb", rubyTests, "adds", "sums")},
		"bats: skip":       {"deny", replace("a.bats", "@test \"runs\" {\n  [ 1 ]\n}\n", "  [", "  skip\n  [")},
		"not a test file":  {"pass", edit("a.go", goTests, "")},
		"a test's samples": {"pass", edit("testdata/a_test.go", goTests, none)},
	}
}

func TestTests(t *testing.T) {
	for name, c := range testSamples() {
		assert.Equal(t, c.want, strictest(goalposts.Tests([]goalposts.Change{c.change})), name)
		assert.Equal(t, c.want, strictest(goalposts.Tests([]goalposts.Change{asWindows(c.change)})), "CRLF "+name)
	}
}

func TestTestsAcrossFiles(t *testing.T) {
	deleted := edit("a_test.go", goTests, none)
	for name, c := range map[string]struct {
		want    string
		changes []goalposts.Change
	}{
		"moved":                  {"pass", []goalposts.Change{inGo(goSub, ""), edit("b_test.go", none, goSub)}},
		"moved and skipped":      {"deny", []goalposts.Change{inGo(goSub, ""), edit("b_test.go", none, goHead+"\tt.Skip()\n"+goCheck+"}")}},
		"moved out of reach":     {"ask", []goalposts.Change{deleted, edit("_old/a_test.go", none, goTests)}},
		"with its subject":       {"pass", []goalposts.Change{inGo(goSub, ""), edit("a.go", "func Add() {}\nfunc Sub() {}", "func Add() {}")}},
		"with a method":          {"pass", []goalposts.Change{inGo(goSub, ""), edit("a.go", "func (c *C) Sub() {}", "")}},
		"with a class's method":  {"pass", []goalposts.Change{edit("a.test.ts", jsTests, ""), edit("a.ts", "class A {\n  async add(a) {\n  }\n}", "class A {}")}},
		"subject from a library": {"pass", []goalposts.Change{inGo(goSub, ""), edit("a.go", "func Sub() {}\nvar x = Sub()", "var x = lib.Sub()")}},
		"with its source file":   {"pass", []goalposts.Change{deleted, edit("a.go", "package a", none)}},
		"with another subject":   {"ask", []goalposts.Change{inGo(goSub, ""), edit("a.go", "func Mul() {}\nfunc Sub() {}", "func Sub() {}")}},
		"subject only moved":     {"ask", []goalposts.Change{inGo(goSub, ""), edit("a.go", "func Sub() {}", ""), edit("b.go", none, "func Sub() {}")}},
	} {
		assert.Equal(t, c.want, strictest(goalposts.Tests(c.changes)), name)
	}
}

func TestOtherFilesExplainADeletion(t *testing.T) {
	findings := goalposts.Tests([]goalposts.Change{inGo(goSub, "")})
	require.Len(t, findings, 1)
	assert.Equal(t, `a_test.go:7: test "TestSub" is deleted`, findings[0].Reason())
	harmless := findings[0].HarmlessIf
	assert.False(t, harmless(others(map[string]string{"a.go": "func Sub() {}"})))
	assert.True(t, harmless(others(map[string]string{"a.go": "func Sub() {}", "b_test.go": goSub})), "it lives on")
	assert.True(t, harmless(others(map[string]string{"a.go": "func Add() {}"})), "its subject is gone")
}

func TestTextAddedAtAnUnknownPlace(t *testing.T) {
	for _, c := range []struct{ want, path, before, added string }{
		{"deny", "a_test.go", goTests, "t.Skip()"},
		{"deny", "a_test.go", goTests, "//go:build ignore"},
		{"pass", "a_test.go", goTests, "list.Skip(1)"},
		{"pass", "a.go", goTests, "t.Skip()"},
		{"deny", "test_a.py", pyTests, "@pytest.mark.skip"},
		{"deny", "a.test.js", jsTests, "it.only("},
	} {
		change := edit(c.path, c.before, c.before+"\n"+c.added)
		change.Unknown = true
		assert.Equal(t, c.want, strictest(goalposts.Tests([]goalposts.Change{change})), c.added)
	}
}
