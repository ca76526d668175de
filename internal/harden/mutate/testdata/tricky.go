package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"
)

type (
	flag    bool
	celsius float64
	point   struct{ x, y int }
	number  interface{ ~int | ~float64 }
)

const size = 2 + 3

var table = map[string]func(int) int{"double": func(n int) int { return n * 2 }}

func sum[T number](values ...T) T {
	var total T
	for i := 0; i < len(values); i++ {
		next := total + values[i]
		total = next
	}
	return total
}

func first[T any](values []T) T { return values[0] }

func named(a, b celsius, on flag) flag {
	middle := (a + b) / 2
	var warm flag = middle > 10
	return warm && !on || on
}

func bump(n *int) int { *n++; return *n }

func order() (int, []int, error) {
	n := 1
	list := []int{n + 1, bump(&n), -n}
	a, b := n*2, bump(&n)
	if n+1 > bump(&n) && bump(&n) > 0 || (bump(&n) > 0) {
		n += a - b
	}
	return n + 1, list, fail(bump(&n))
}

func fail(n int) error {
	if n > 100 {
		return nil
	}
	return errors.New("low")
}

func parse(text string) (int, error) {
	if text == "" {
		return 0, fmt.Errorf("empty")
	}
	return strconv.Atoi(text)
}

func lines() (line int) {
	fmt.Println(size*2,
		`raw
text`, line+1)
	_, _, line, _ = runtime.Caller(0)
	return
}

func rescue() (saved bool) {
	defer func() {
		count := len(fmt.Sprint(recover())) + 1
		saved = count > 0
	}()
	panic("no")
}

func shifts(n uint, d time.Duration) (uint8, point, *point, string, bool) {
	var small uint8 = 1<<n + 1
	time := d * 2
	zero := int(n) * 0
	buffer := make([]byte, 0, n+1)
	return small, point{zero, cap(buffer)}, nil, time.String(), n&1 == 1
}

func flow(values []int, out chan int) {
	var mu sync.Mutex
	mu.Lock()
	defer mu.Unlock()
	log.Print(len(values) + 1)
outer:
	for _, v := range values {
		switch ok := v > 0; {
		case ok:
			continue
		case v < -5:
			break outer
		}
		select {
		case out <- v - 1:
		default:
			return
		}
		out <- v
	}
}

type refusal struct{}

func (refusal) Error() string { return "no" }

func lookUp[T any](values []T, at int) (T, bool) {
	var zero T
	if at < 0 {
		at = 0
	}
	if at >= len(values) {
		return zero, false
	}
	var found T
	found = values[at]
	return found, true
}

func pick(given string, take bool) (none string, ok bool) {
	if take {
		return given, false
	}
	return none, false
}

func load(text string) (p point, written int, err error) {
	if written, err = parse(text); err != nil {
		return p, written, err
	}
	if written > 9 {
		return p, 0, refusal{}
	}
	if written > p.x {
		p.y = written
	}
	return p, p.y, fail(written)
}

func main() {
	out := make(chan int, 4)
	flow([]int{1, -1, -9}, out)
	fmt.Fprintln(os.Stdout, sum(1, 2), sum(celsius(1.5)), first([]int{4}), named(5, 20, false), table["double"](2), lines(), rescue(), <-out)
	fmt.Println(order())
	fmt.Println(parse("12"))
	fmt.Println(shifts(3, time.Second))
}
