//go:build !realtools

package servertest

import "testing"

func onPostgres(*testing.T, func(*testing.T, NewDatabase)) {}
