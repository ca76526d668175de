package messages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/gitrepo"
	"guardrails/internal/safefile"
)

const formatVersion = 1

// A recipient's two indexes are folders of empty files. Each is removed when it is empty, so that one stat
// tells whether anything is due, and so that a folder which was once large is not slow for ever.
const (
	openIndex = "open"
	dueIndex  = "due"
)

// store is the folder of all messages. A message's own file is the truth, and its rename is the commit point.
// An index gains its entry before that and loses it after, so a kill leaves at most an entry too many.
type store string

func storeOf(repo *gitrepo.Repo) store {
	return store(filepath.Join(repo.CommonDir, "guardrails", "messages"))
}

func (s store) path(parts ...string) string {
	return filepath.Join(append([]string{string(s)}, parts...)...)
}

func (s store) index(peer, name string) string { return s.path("inbox", peer, name) }

func (s store) document(id string) safefile.Document[Message, *Message] {
	return safefile.Document[Message, *Message]{Path: s.path("all", id+".json"), Version: formatVersion}
}

func (s store) locked(ctx context.Context, do func() error) error {
	unlock, err := safefile.Lock(ctx, s.path("lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

// load returns nil if there is no such message.
func (s store) load(id string) (*Message, error) {
	m, err := s.document(id).Read()
	if err != nil || m.ID == "" {
		return nil, err
	}
	return m, nil
}

func entryName(m *Message) string { return fmt.Sprintf("%016d.%s", m.Order, m.ID) }

func entryID(name string) string {
	_, id, _ := strings.Cut(name, ".")
	return id
}

func listedIn(m *Message, index string) bool {
	if index == dueIndex {
		return m.isDue()
	}
	return m.State.Open()
}

// save needs the lock.
func (s store) save(m *Message) error {
	var stale []string
	for _, index := range []string{openIndex, dueIndex} {
		entry := filepath.Join(s.index(m.To.ID, index), entryName(m))
		if !listedIn(m, index) {
			stale = append(stale, entry)
		} else if err := appendTo(entry, "", nil); err != nil {
			return err
		}
	}
	m.Version = formatVersion
	data, err := json.Marshal(m)
	if err == nil {
		err = safefile.Write(s.document(m.ID).Path, data, safefile.PrivateFile)
	}
	if err != nil {
		return err
	}
	for _, entry := range stale {
		unlist(entry)
	}
	return nil
}

// unlist leaves what it cannot remove to the next reader.
func unlist(entry string) {
	if os.Remove(entry) == nil {
		_ = os.Remove(filepath.Dir(entry)) // only if it is empty
	}
}

// appendTo creates a file if need be, and gives its new size.
func appendTo(path, text string, size *int64) error {
	if err := os.MkdirAll(filepath.Dir(path), safefile.PrivateDir); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, safefile.PrivateFile)
	if err != nil {
		return err
	}
	if size != nil {
		if _, err = file.WriteString(text); err == nil {
			*size, err = file.Seek(0, io.SeekCurrent)
		}
	}
	return errors.Join(err, file.Close())
}

// add numbers a message by the length of the log of ids, which unlike a clock never goes back. It needs the lock.
func (s store) add(m *Message) error {
	if err := appendTo(s.path("order"), m.ID+"\n", &m.Order); err != nil {
		return err
	}
	return s.save(m)
}

// latest returns the ids that were last given out, newest first. A send that was killed leaves one with no message.
func (s store) latest(count int) ([]string, error) {
	log, err := os.Open(s.path("order"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	// A log that is shorter than this is read from its start.
	_, _ = log.Seek(-int64(count*(len(idPrefix)+idDigits+1)), io.SeekEnd)
	tail, err := io.ReadAll(log)
	ids := slices.DeleteFunc(strings.Fields(string(tail)), func(id string) bool { return !isID(id) })
	slices.Reverse(ids)
	return ids, err
}

// walk visits the messages of an index, oldest first, until visit declines one. It counts those that are left,
// and names the files that it could not read. With the lock, it also tidies the index.
func (s store) walk(peer, index string, tidy bool, visit func(*Message) bool) (left int, unreadable []string, err error) {
	dir := s.index(peer, index)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, nil, err
	}
	if tidy && err == nil && len(entries) == 0 {
		_ = os.Remove(dir) // or else the next reader does
	}
	for i, entry := range entries {
		m, err := s.load(entryID(entry.Name()))
		if err != nil {
			unreadable = append(unreadable, err.Error())
		}
		switch {
		case m != nil && entryName(m) == entry.Name() && listedIn(m, index):
			if !visit(m) {
				return len(entries) - i, unreadable, nil
			}
		case tidy && (err == nil || index == dueIndex): // the inbox goes on naming what is unreadable
			unlist(filepath.Join(dir, entry.Name()))
		}
	}
	return 0, unreadable, nil
}
