package goanalysis

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"guardrails/internal/safefile"
)

// formatVersion goes up with every change to what is stored, or to how it is worked out.
const formatVersion = 1

const keepEntries = 30 * 24 * time.Hour

// digest identifies content. Digests are evenly spread, so their sum identifies a set.
type digest uint64

func digestOf(content []byte) digest {
	sum := sha256.Sum256(content)
	return digest(binary.BigEndian.Uint64(sum[:]))
}

func keyOf(parts ...any) digest { return digestOf(fmt.Appendf(nil, "%#v", parts)) }

// store is the cache folder. Any entry may vanish or be damaged at any time, which only makes it a miss.
type store struct {
	dir string
	// analysers sets apart what other versions of Go and of the libraries have stored.
	analysers digest
}

func newStore(dir string) store {
	versions := []any{formatVersion, runtime.Version()}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			versions = append(versions, module.Path, module.Version)
		}
	}
	return store{dir, keyOf(versions...)}
}

func (s store) path(key digest) string {
	return filepath.Join(s.dir, fmt.Sprintf("%016x", key+s.analysers))
}

func (s store) has(key digest) bool {
	_, err := os.Stat(s.path(key))
	return err == nil
}

func (s store) load(key digest, value any) bool {
	data, err := os.ReadFile(s.path(key))
	end := len(data) - crc32.Size
	return err == nil && end > 0 && crc32.ChecksumIEEE(data[:end]) == binary.BigEndian.Uint32(data[end:]) &&
		gob.NewDecoder(bytes.NewReader(data[:end])).Decode(value) == nil
}

func (s store) save(key digest, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return safefile.Write(s.path(key), binary.BigEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes())), safefile.PrivateFile)
}

// prune goes by when an entry was written, which spares every read a write.
func (s store) prune() { safefile.RemoveOlder(s.dir, keepEntries) }
