package encoder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guardrails/internal/safefile"
)

// Pin names a model on its hub, and the exact bytes of its files.
type Pin struct {
	Name, Revision string
	Files          []File
}

// File is one file of a pinned model.
type File struct {
	Name, SHA256 string
	Size         int64
}

// Default is the model that is used unless the user names a folder.
func Default() Pin {
	return Pin{"ibm-granite/granite-embedding-107m-multilingual", "d6cffd338414d6a1c1f5decfad5fec62eebc90d5", []File{
		{"config.json", "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf", 697},
		{poolingFile, "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca", 191},
		{"tokenizer.json", "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78", 9081382},
		{"model.safetensors", "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283", 214000232},
	}}
}

// Progress is told how far a long job has come.
type Progress func(done, total int64)

// Source says where a model comes from.
type Source struct {
	Pin      Pin
	Folder   string // the user's own, which replaces the pin
	Cache    string
	Endpoint string
	Offline  bool
}

// ErrAbsent means that the pinned model has not been downloaded.
var ErrAbsent = errors.New("the embedding model is not on this machine\nhint: run guardian index rebuild --semantic, which downloads it")

// NewSource reads the environment. folder may be empty.
func NewSource(folder string) Source {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = filepath.Join(os.TempDir(), fmt.Sprint("cache-", os.Getuid()))
	}
	return Source{
		Pin: Default(), Folder: folder, Cache: filepath.Join(cache, "guardrails", "models"),
		Endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"),
		Offline:  slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))),
	}
}

func (s Source) home() string {
	return filepath.Join(s.Cache, path.Base(s.Pin.Name)+"-"+s.Pin.Revision[:8])
}

// missing lists the files yet to download. One gets its name only once its hash was right.
func (s Source) missing() []File {
	return slices.DeleteFunc(slices.Clone(s.Pin.Files), func(f File) bool {
		info, err := os.Stat(filepath.Join(s.home(), f.Name))
		return s.Folder != "" || err == nil && info.Size() == f.Size
	})
}

// Load opens the model, and never uses the network.
func (s Source) Load() (*Model, error) {
	if len(s.missing()) > 0 {
		return nil, ErrAbsent
	}
	model, err := Load(cmp.Or(s.Folder, s.home()), s.Cache)
	if err != nil && s.Folder == "" {
		err = fmt.Errorf("%w\nhint: remove that folder, and guardian index rebuild --semantic downloads it again", err)
	}
	return model, err
}

// Download fetches what is missing of the pinned model, and goes on where an earlier try stopped.
func (s Source) Download(ctx context.Context, progress Progress) error {
	if len(s.missing()) == 0 {
		return nil
	}
	const hint = "hint: try again, or name a folder that holds the model with --model"
	if s.Offline {
		return fmt.Errorf("%s is not on this machine, and HF_HUB_OFFLINE is set\n%s", s.Pin.Name, hint)
	}
	unlock, err := safefile.Lock(ctx, filepath.Join(s.home(), "download.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	var done, total int64
	files := s.missing()
	for _, f := range files {
		total += f.Size
	}
	for _, f := range files {
		if err := s.fetch(ctx, f, func(size int64) { progress(done+size, total) }); err != nil {
			return fmt.Errorf("downloading %s of %s: %w\n%s", f.Name, s.Pin.Name, cmp.Or(context.Cause(ctx), err), hint)
		}
		done += f.Size
	}
	return nil
}

func (s Source) fetch(ctx context.Context, f File, report func(size int64)) error {
	target := filepath.Join(s.home(), f.Name)
	if err := os.MkdirAll(filepath.Dir(target), safefile.PrivateDir); err != nil {
		return err
	}
	partial, err := os.OpenFile(target+".partial", os.O_RDWR|os.O_CREATE, safefile.PrivateFile)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if err = s.complete(ctx, f, partial, report); err == nil {
		_, err = io.Copy(sum, io.NewSectionReader(partial, 0, f.Size+1))
	}
	if err = errors.Join(err, partial.Close()); err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)); got != f.SHA256 {
		return errors.Join(fmt.Errorf("its sha256 is %s, not the pinned %s", got, f.SHA256), os.Remove(partial.Name()))
	}
	return os.Rename(partial.Name(), target)
}

// stallLimit ends a download that no longer moves.
const stallLimit = 2 * time.Minute

func (s Source) complete(ctx context.Context, f File, partial *os.File, report func(size int64)) error {
	size, err := partial.Seek(0, io.SeekEnd)
	if err != nil || size >= f.Size {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(errors.New("the hub stopped sending")) })
	defer stall.Stop()
	url := strings.TrimRight(s.Endpoint, "/") + "/" + path.Join(s.Pin.Name, "resolve", s.Pin.Revision, f.Name)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	if size > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", size))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusOK {
		size, err = partial.Seek(0, io.SeekStart)
	} else if response.StatusCode != http.StatusPartialContent {
		return fmt.Errorf("the hub answered %s", response.Status)
	}
	for err == nil && size < f.Size {
		var copied int64
		copied, err = io.CopyN(partial, response.Body, min(f.Size-size, 256<<10))
		size += copied
		stall.Reset(stallLimit)
		report(size)
	}
	if errors.Is(err, io.EOF) { // the file is shorter than the pinned one, which its hash will tell
		return nil
	}
	return err
}
