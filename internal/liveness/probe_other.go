//go:build !unix

package liveness

func probe(int) (alive, known bool) { return false, false }
