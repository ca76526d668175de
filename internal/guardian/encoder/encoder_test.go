package encoder

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"guardrails/internal/guardian/encoder/tiny"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tphakala/simd/f32"
)

func load(t *testing.T, dir, cache string) *Model {
	model, err := Load(dir, cache)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, model.Close()) })
	return model
}

func TestSynonymsAreNear(t *testing.T) {
	model := load(t, tiny.Write(t, "car automobile", "dog"), t.TempDir())
	car := model.Embed("a car")
	assert.InDelta(t, 1, f32.DotProduct(car, model.Embed("automobile.")), 1e-4)
	assert.InDelta(t, 0.5, f32.DotProduct(car, model.Embed("dog")), 1e-4)
	assert.Equal(t, []int32{0, 6, 5, 4, 3, 2}, model.tokenizer.encode(" car.\n\xffxyz", 128), "unknown characters fuse")
	assert.Len(t, model.tokenizer.encode(strings.Repeat("car ", 1<<20), 128), 128)
	assert.NotEqual(t, model.ID, load(t, tiny.Write(t, "car", "automobile dog"), t.TempDir()).ID)
}

func TestPoolingIsReadFromTheFolder(t *testing.T) {
	dir := tiny.Write(t, "car", "dog")
	byMean := load(t, dir, t.TempDir())
	edit(t, filepath.Join(dir, poolingFile), func([]byte) []byte {
		return []byte(`{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}`)
	})
	byFirst := load(t, dir, t.TempDir())
	assert.Equal(t, byFirst.Embed("car"), byFirst.Embed("dog"), "in this model the first token attends to nothing")
	assert.NotEqual(t, byMean.ID, byFirst.ID)

	require.NoError(t, os.Remove(filepath.Join(dir, poolingFile)))
	assert.Equal(t, byMean.ID, load(t, dir, t.TempDir()).ID)
	edit(t, filepath.Join(dir, "config.json"), func(data []byte) []byte { return bytes.Replace(data, []byte("bert"), []byte("xlm-roberta"), 1) })
	_, err := Load(dir, t.TempDir())
	assert.ErrorContains(t, err, "1_Pooling", "a guess would give wrong vectors")
}

func TestBrainFloatsAreWidened(t *testing.T) {
	brain := append(make([]int16, len(zeros)), 0x3f80, -0x3fe0)
	got := make([]float32, len(brain)-1)
	tensor{brain: brain}.read(got, 1)
	assert.Equal(t, []float32{0, 1, -2.5}, got[len(got)-3:])
}

func TestADamagedVocabularyCacheIsCompiledAgain(t *testing.T) {
	dir, cache := tiny.Write(t, "car"), t.TempDir()
	want := load(t, dir, cache).tokenizer
	assert.Equal(t, want, load(t, dir, cache).tokenizer)
	files, _ := filepath.Glob(cache + "/*")
	require.Len(t, files, 1)
	edit(t, files[0], func(data []byte) []byte { return bytes.Replace(data, []byte("car"), []byte("cat"), 1) })
	assert.Equal(t, want, load(t, dir, cache).tokenizer)
}

func edit(t *testing.T, file string, change func([]byte) []byte) {
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, change(data), 0o600))
}

func TestAnUnusableModelIsNamed(t *testing.T) {
	replace := func(old, with string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(with), 1) }
	}
	for _, c := range []struct {
		file   string
		change func([]byte) []byte
		want   string
	}{
		{"config.json", replace("bert", "mpnet"), "only bert"},
		{"config.json", replace(`heads":2`, `heads":3`), "do not fit"},
		{"config.json", replace(`layers":1`, `layers":2`), "has no encoder.layer.1"},
		{poolingFile, replace("true", "false"), "only pooling by"},
		{"config.json", replace("{", "["), "config.json: invalid"},
		{"model.safetensors", func(data []byte) []byte { return data[:len(data)-4] }, "cut short"},
		{"model.safetensors", func([]byte) []byte { return []byte("version https://git-lfs") }, "LFS pointer"},
		{"model.safetensors", replace("F32", "F16"), "float32 or bfloat16"},
		{"model.safetensors", replace("{", "["), "safetensors: invalid"},
		{"tokenizer.json", replace("unk_id", "unk_token"), "only a Unigram"},
		{"tokenizer.json", replace("{", "["), "tokenizer.json: invalid"},
		{"tokenizer.json", replace(`u003cs`, `u003cx`), "no <s>"},
		{"tokenizer.json", replace("]]", `],["x",0]]`), "more tokens"},
		{"tokenizer.json", replace("{", `{"normalizer":{"precompiled_charsmap":"/////w=="},`), "normalizer is cut short"},
	} {
		dir := tiny.Write(t, "car")
		edit(t, filepath.Join(dir, c.file), c.change)
		_, err := Load(dir, t.TempDir())
		assert.ErrorContains(t, err, c.want)
	}
	_, err := Load(t.TempDir(), t.TempDir())
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestDownloadVerifiesAndResumes(t *testing.T) {
	dir := tiny.Write(t, "car")
	var fault, resumedAt atomic.Value
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, pinned := strings.CutPrefix(r.URL.Path, "/maker/tiny/resolve/0123456789/")
		assert.True(t, pinned, r.URL.Path)
		data, _ := os.ReadFile(filepath.Join(dir, name))
		switch fault.Load() {
		case "refuse":
			w.WriteHeader(http.StatusForbidden)
		case "other bytes":
			_, _ = w.Write(data[1:])
		case "break off":
			w.Header().Set("Content-Length", fmt.Sprint(len(data)))
			_, _ = w.Write(data[:100])
		default:
			resumedAt.CompareAndSwap(nil, r.Header.Get("Range"))
			http.ServeFile(w, r, filepath.Join(dir, name))
		}
	}))
	defer hub.Close()
	source := Source{Pin: Pin{Name: "maker/tiny", Revision: "0123456789"}, Cache: t.TempDir(), Endpoint: hub.URL, Offline: true}
	for _, name := range []string{"model.safetensors", "config.json", "tokenizer.json", poolingFile} {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		source.Pin.Files = append(source.Pin.Files, File{name, fmt.Sprintf("%x", sha256.Sum256(data)), int64(len(data))})
	}
	var left int64
	download := func() error { return source.Download(t.Context(), func(done, total int64) { left = total - done }) }
	require.ErrorContains(t, download(), "HF_HUB_OFFLINE")
	source.Offline = false
	for _, c := range [][2]string{{"refuse", "403"}, {"other bytes", "not the pinned"}, {"break off", "unexpected EOF"}} {
		fault.Store(c[0])
		require.ErrorContains(t, download(), c[1])
		_, err := source.Load()
		require.ErrorIs(t, err, ErrAbsent)
	}
	fault.Store("")
	require.NoError(t, download())
	assert.Equal(t, "bytes=100-", resumedAt.Load())
	assert.Zero(t, left)
	fault.Store("refuse")
	require.NoError(t, download(), "what is there is not fetched again")
	model, err := source.Load()
	require.NoError(t, err)
	assert.NoError(t, model.Close())

	edit(t, filepath.Join(source.home(), "config.json"), bytes.ToUpper)
	_, err = source.Load()
	assert.ErrorContains(t, err, "remove that folder")
}

func TestHashedIgnoresCaseAccentsAndOrder(t *testing.T) {
	vector := Hashed("Migração do banco")
	assert.Len(t, vector, 384)
	assert.InDelta(t, 1, f32.DotProduct(vector, Hashed("BANCO do migracao")), 1e-5)
	assert.InDelta(t, 0, f32.DotProduct(vector, Hashed("other words")), 1e-5)
	assert.Equal(t, make([]float32, 384), Hashed("?!"))
}

func FuzzNormalizerRules(f *testing.F) {
	f.Add([]byte("\x08\x00\x00\x00\x00\x04\x00\x00\x61\x01\x00\x00x\x00"), "a`ç")
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		if r, err := parseRules(append(data, 0, 0, 0, 0)); err == nil {
			out := r.normalize(text)
			assert.Equal(t, strings.ToValidUTF8(out, "?"), out)
		}
	})
}
