package changes

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"guardrails/internal/safefile"
	"guardrails/internal/tree"
)

// maxSavedSize is the largest file whose content the journal keeps.
const maxSavedSize = 8 << 20

// version names one content of a file: a kind, then a hash. It is empty where there is no file.
type version string

const (
	absent version = ""

	kindRegular    = 'f'
	kindExecutable = 'x'
	kindSymlink    = 'l'
	// The last two are known by their stat alone, and their content is not kept.
	kindOpaque  = 'o' // secret, too large or unreadable
	kindUnsaved = 'u' // one of a flood of untracked files
)

func (v version) is(kind byte) bool { return v != absent && v[0] == kind }

func (v version) saved() bool { return v != absent && !v.is(kindOpaque) && !v.is(kindUnsaved) }

// sighting is a file as last seen, with the stat that spares reading it again.
type sighting struct {
	Version  version `json:"v,omitempty"`
	Stat     string  `json:"stat,omitempty"`
	Unmerged bool    `json:"unmerged,omitempty"`
}

// settleTime is the coarsest timestamp of a file system. A file younger than that may change
// again with no change to its stat.
const settleTime = 2 * time.Second

func signature(info fs.FileInfo) string {
	return fmt.Sprintf("%x.%x.%x.%o", info.Size(), info.ModTime().UnixNano(), ChangeTime(info).UnixNano(), uint32(info.Mode()))
}

// look returns a file's present version and saves its content, unless last is still true.
func (j *Journal) look(rel string, last sighting) (sighting, error) {
	info, err := os.Lstat(j.abs(rel))
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return sighting{}, nil
	}
	stat := signature(info)
	if stat == last.Stat {
		return sighting{Version: last.Version, Stat: stat}, nil
	}
	opaque := sighting{Version: version(string(kindOpaque) + stat), Stat: stat}
	if info.Size() > maxSavedSize || j.IsSecret(rel) {
		return opaque, nil
	}
	var data []byte
	if info.Mode().IsRegular() {
		data, err = os.ReadFile(j.abs(rel))
	} else {
		var target string
		target, err = os.Readlink(j.abs(rel))
		data = []byte(target)
	}
	if err != nil {
		return opaque, nil
	}
	if time.Since(ChangeTime(info)) < settleTime {
		stat = ""
	}
	saved, err := j.save(data, info.Mode())
	return sighting{Version: saved, Stat: stat}, err
}

// glance notes a file by its stat alone.
func (j *Journal) glance(rel string) sighting {
	info, err := os.Lstat(j.abs(rel))
	if err != nil {
		return sighting{}
	}
	stat := signature(info)
	return sighting{Version: version(string(kindUnsaved) + stat), Stat: stat}
}

// Digest identifies a file's content.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

func (j *Journal) save(data []byte, mode fs.FileMode) (version, error) {
	kind := kindRegular
	if mode&fs.ModeSymlink != 0 {
		kind = kindSymlink
	} else if mode&0o100 != 0 {
		kind = kindExecutable
	}
	saved := version(string(kind) + Digest(data))
	if _, err := os.Stat(j.blobPath(saved)); err == nil {
		return saved, nil
	}
	return saved, safefile.Write(j.blobPath(saved), data, safefile.PrivateFile)
}

func (j *Journal) blobPath(v version) string {
	return filepath.Join(j.dir, "blobs", string(v[1:]))
}

// load returns a version's content. One that was lost or never saved counts as absent, so that it excuses nothing.
func (j *Journal) load(v version) tree.File {
	if !v.saved() {
		return tree.File{Absent: true}
	}
	data, err := os.ReadFile(j.blobPath(v))
	file := tree.File{Data: data, Mode: 0o644, Absent: err != nil}
	if v.is(kindExecutable) {
		file.Mode = 0o755
	} else if v.is(kindSymlink) {
		file.Mode = fs.ModeSymlink
	}
	return file
}

func (j *Journal) abs(rel string) string {
	return filepath.Join(j.Root, filepath.FromSlash(rel))
}
