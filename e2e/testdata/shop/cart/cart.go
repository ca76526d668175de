// Package cart holds what a customer has chosen.
package cart

import "shop/price"

// Receipt is the line for count items.
func Receipt(each, count int) string {
	return "total " + price.Label(price.Total(each, count))
}
