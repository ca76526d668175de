// Package price works out amounts in cents.
package price

import "fmt"

// Total is the price of count items.
func Total(each, count int) int {
	return each * count
}

// Label shows an amount.
func Label(cents int) string {
	return fmt.Sprintf("%d.%02d", cents/100, cents%100)
}
