package planted

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/planted/helper"
	"example.com/planted/old" // want SA1019
)

var BadPattern = regexp.MustCompile("(") // want SA1000

func Deprecated() int { return helper.Twice(old.Limit) } // want SA1019

func DeprecatedField(f *helper.Failure) int { return f.Code } // want SA1019

func DeprecatedInStd(s string) string { return strings.Title(s) } // want SA1019

func PureElsewhere() { helper.Double(2) } // want SA4017

func PureInStd(s string) { strings.TrimSpace(s) } // want SA4017

func NeverNil() bool { return helper.Try() == nil } // want SA4023

func OddPairs() string { return helper.Pairs("a", "b", "c") } // want SA5012

func TinySleep() { time.Sleep(5) } // want SA1004

func BadBase(s string) (int64, error) { return strconv.ParseInt(s, 1, 64) } // want SA1030

func SameSides(a int) bool { return a == a } // want SA4000

func Overwritten(name string) error {
	_, err := os.Stat(name) // want ineffassign SA4006
	_, err = os.Lstat(name)
	return err
}

func LostAppend(words []string) {
	var kept []string
	for _, word := range words { // want S1011
		kept = append(kept, word) // want SA4010
	}
}

func NilMap() {
	var ages map[string]int
	ages["a"] = 1 // want SA5000
}

func CloseBeforeCheck(name string) error {
	file, err := os.Open(name)
	defer file.Close() // want errcheck SA5001
	return err
}

func LockTwice(mu *sync.Mutex) {
	mu.Lock()
	defer mu.Lock() // want SA2003
}

func BreakInSwitch(values []int) {
	for _, value := range values {
		switch value {
		case 1:
			break // want SA4011
		}
	}
}

func ComparedToTrue(ok bool) bool { return ok == true } // want S1002

func Capitalised() error { return errors.New("Not found.") } // want ST1005

func NeedlessSprintf(s string) string { return fmt.Sprintf("%s", s) } // want S1025

func ReplaceEvery(s string) string { return strings.Replace(s, "a", "b", -1) } // want QF1004
