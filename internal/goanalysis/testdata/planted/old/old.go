// Package old is going away.
//
// Deprecated: use helper.
package old

const Limit = 1
