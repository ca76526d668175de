package page

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// clockSyntax finds a time of day and its zone. It is compiled only for a date that was typed by hand.
var clockSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\st_,])(\d{1,2})[:h](\d\d)(?::(\d\d)([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|gmt)?\s*(?:([+-]\d{1,2}):?(\d\d)?(?:\s+[a-z]{3,4})?)?(?:$|\s)`)
})

const (
	monthNames = "jan feb,fev mar apr,abr may,mai jun jul aug,ago sep,set oct,out nov dec,dez"
	fillers    = "mon tue wed thu fri sat sun seg ter qua qui sex sab dom fei de as at of st nd rd th t"
)

// ParseTime reads a moment in the spellings that people use. With no zone it is local time, and with no
// time of day it is the start of that day or, with endOfDay, its end.
func ParseTime(text string, endOfDay bool) (time.Time, error) {
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment.UTC(), nil
	}
	date, zone, clock := strings.ToLower(text), time.Local, [3]int{}
	if endOfDay {
		clock = [3]int{23, 59, 59}
	}
	var fraction float64
	if parts := clockSyntax().FindStringSubmatch(date); parts != nil {
		date, clock = strings.Replace(date, parts[0], " ", 1), [3]int{number(parts[1]), number(parts[2]), number(parts[3])}
		fraction, _ = strconv.ParseFloat("0"+strings.Replace(parts[4], ",", ".", 1), 64) // digits, by the syntax
		if parts[5] != "" {
			clock[0] = clock[0]%12 + 12*strings.Count(parts[5], "p")
		}
		if parts[6]+parts[7] != "" {
			zone = time.FixedZone("", number(parts[7])*3600+number(parts[7][:min(len(parts[7]), 1)]+parts[8])*60)
		}
	}
	year, month, day, err := parseDate(date)
	moment := time.Date(year, time.Month(month), day, clock[0], clock[1], clock[2], int(fraction*1e9+0.5), zone)
	if err == nil && (moment.Day() != day || int(moment.Month()) != month || clock[1] > 59 || clock[2] > 59 || year < 1970 || year > 9000) {
		err = errors.New("is not a moment that exists")
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("%.60q %w; write it as 2030-12-31 18:00 UTC", text, err)
	}
	return moment.UTC(), nil
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a part that is left out counts as 0
	return n
}

func parseDate(text string) (year, month, day int, err error) {
	unreadable := errors.New("is not a date that can be read")
	var numbers []string
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\u00a0-/.,", r) }) {
		word = Key(word)
		letters := strings.TrimLeft(word, "0123456789")
		if digits := strings.TrimSuffix(word, letters); digits != "" {
			numbers = append(numbers, digits)
		}
		short := letters[:min(len(letters), 3)]
		if at := slices.IndexFunc(strings.Fields(monthNames), func(names string) bool { return slices.Contains(strings.Split(names, ","), short) }); at >= 0 && month == 0 {
			month = at + 1
		} else if short != "" && !slices.Contains(strings.Fields(fillers), short) {
			return 0, 0, 0, unreadable
		}
	}
	if len(numbers) == 1 && len(numbers[0]) == 8 {
		numbers = []string{numbers[0][:4], numbers[0][4:6], numbers[0][6:]}
	}
	at := slices.IndexFunc(numbers, func(digits string) bool { return len(digits) == 4 })
	if at < 0 {
		return 0, 0, 0, unreadable
	}
	year, numbers = number(numbers[at]), slices.Delete(numbers, at, at+1)
	if month != 0 && len(numbers) == 1 {
		return year, month, number(numbers[0]), nil
	}
	if month != 0 || len(numbers) != 2 || at == 1 {
		return 0, 0, 0, unreadable
	}
	switch first, second := number(numbers[0]), number(numbers[1]); {
	case at == 0 || second > 12 || first == second:
		return year, first, second, nil
	case first > 12 || strings.Count(text, ".") >= 2:
		return year, second, first, nil
	}
	return 0, 0, 0, errors.New("could have the day or the month first")
}

// Time returns a field as a moment, and the zero time if it has no value.
func (h *Header) Time(labels string, endOfDay bool) time.Time {
	field := h.Field(labels)
	if field.Text() == "" {
		return time.Time{}
	}
	moment, err := ParseTime(field.Text(), endOfDay)
	if err != nil {
		h.Fail(field.Line, "%s: %v", firstLabel(labels), err)
	}
	return moment
}

// Number returns a field as a number that is not negative, and 0 if it has no value.
func (h *Header) Number(labels string) float64 {
	field := h.Field(labels)
	value, err := strconv.ParseFloat(field.Text(), 64)
	if field.Text() != "" && (err != nil || !(value >= 0 && value < 1e9)) {
		h.Fail(field.Line, "%s: %.60q is not a number that it can have", firstLabel(labels), field.Text())
		return 0
	}
	return value
}
