package encoder

import (
	"fmt"
	"math"

	"github.com/tphakala/simd/f32"
)

type bert struct {
	config
	words, positions tensor
	segment          []float32
	norm             norm
	layers           []layer
}

// dense has one row of weights for each output.
type dense struct {
	weight tensor
	bias   []float32
}

type norm struct{ scale, shift []float32 }

type layer struct {
	query, key, value, merge, expand, reduce dense
	mergeNorm, reduceNorm                    norm
}

func newBert(c config, w *weights) (*bert, error) {
	readDense := func(name string, inputs, outputs int) dense {
		return dense{w.tensor(name+".weight", inputs*outputs, false), w.vector(name+".bias", outputs, false)}
	}
	readNorm := func(name string) norm {
		return norm{w.vector(name+"LayerNorm.weight", c.Width, false), w.vector(name+"LayerNorm.bias", c.Width, false)}
	}
	b := &bert{
		config:    c,
		words:     w.tensor("embeddings.word_embeddings.weight", c.Vocabulary*c.Width, false),
		positions: w.tensor("embeddings.position_embeddings.weight", c.Positions*c.Width, false),
		segment:   w.vector("embeddings.token_type_embeddings.weight", c.Width, true),
		norm:      readNorm("embeddings."),
	}
	for i := 0; i < c.Layers && w.err == nil; i++ {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		b.layers = append(b.layers, layer{
			query:      readDense(at+"attention.self.query", c.Width, c.Width),
			key:        readDense(at+"attention.self.key", c.Width, c.Width),
			value:      readDense(at+"attention.self.value", c.Width, c.Width),
			merge:      readDense(at+"attention.output.dense", c.Width, c.Width),
			mergeNorm:  readNorm(at + "attention.output."),
			expand:     readDense(at+"intermediate.dense", c.Width, c.Inner),
			reduce:     readDense(at+"output.dense", c.Inner, c.Width),
			reduceNorm: readNorm(at + "output."),
		})
	}
	return b, w.err
}

// matrix holds one row for each token.
type matrix [][]float32

func newMatrix(rows, columns int) matrix {
	m, data := make(matrix, rows), make([]float32, rows*columns)
	for i := range m {
		m[i] = data[i*columns : (i+1)*columns]
	}
	return m
}

func (b *bert) encode(ids []int32) []float32 {
	n := len(ids)
	state, inner := newMatrix(n, b.Width), newMatrix(n, b.Inner)
	query, key, value, out := newMatrix(n, b.Width), newMatrix(n, b.Width), newMatrix(n, b.Width), newMatrix(n, b.Width)
	for t, id := range ids {
		b.words.read(state[t], int(id)*b.Width)
		b.positions.read(out[t], (b.firstPosition()+t)*b.Width)
		f32.Add(out[t], out[t], b.segment)
	}
	b.addAndNormalize(state, out, b.norm)
	block := make([]float32, max(blockSize, 4*b.Inner, 4*b.Width))
	for i, l := range b.layers {
		l.key.apply(key, state, block)
		l.value.apply(value, state, block)
		if b.FirstToken && i == len(b.layers)-1 { // the other tokens have had their say
			state, inner, query, out = state[:1], inner[:1], query[:1], out[:1]
		}
		l.query.apply(query, state, block)
		attend(query, key, value, b.Heads)
		l.merge.apply(out, query, block)
		b.addAndNormalize(state, out, l.mergeNorm)
		l.expand.apply(inner, state, block)
		gelu(inner, block)
		l.reduce.apply(out, inner, block)
		b.addAndNormalize(state, out, l.reduceNorm)
	}
	mean := make([]float32, b.Width)
	for _, row := range state {
		f32.Add(mean, mean, row)
	}
	f32.Normalize(mean, mean)
	return mean
}

// blockSize is how many weights stay in a first-level cache beside a token's row.
const blockSize = 6144

// apply runs all tokens past one block of weights at a time. Reading it widens and aligns the block.
func (a dense) apply(out, in matrix, block []float32) {
	width := len(in[0])
	rows := make(matrix, max(blockSize/width&^3, 4)) // the kernel takes four rows at once
	for i := range rows {
		rows[i] = block[i*width : (i+1)*width]
	}
	for first := 0; first < len(a.bias); first += len(rows) {
		count := min(len(rows), len(a.bias)-first)
		a.weight.read(block[:count*width], first*width)
		for t, token := range in {
			f32.DotProductBatch(out[t][first:first+count], rows[:count], token)
		}
	}
	for _, row := range out {
		f32.Add(row, row, a.bias)
	}
}

// attend replaces each query with the values that it attends to.
func attend(query, key, value matrix, heads int) {
	n, size := len(key), len(query[0])/heads
	keys, columns, scores := newMatrix(n, size), newMatrix(size, n), make([]float32, n)
	scale := float32(1 / math.Sqrt(float64(size)))
	for at := 0; at < heads*size; at += size {
		for t := range n {
			f32.Scale(keys[t], key[t][at:], scale)
			for i, column := range columns {
				column[t] = value[t][at+i]
			}
		}
		for _, row := range query {
			head := row[at : at+size]
			f32.DotProductBatch(scores, keys, head)
			f32.AddScalar(scores, scores, -f32.Max(scores))
			f32.Clamp(scores, scores, -60, 0) // smaller powers are denormal, which is slow and changes nothing
			f32.ExpInPlace(scores)
			f32.DotProductBatch(head, columns, scores)
			f32.Scale(head, head, 1/f32.Sum(scores))
		}
	}
}

// gelu is x·Φ(x), with the usual cubic in a sigmoid for Φ, since the kernels have no error function.
func gelu(m matrix, scratch []float32) {
	const slope, cubic = 1.5957691216, 0.044715
	gate := scratch[:len(m[0])]
	for _, row := range m {
		f32.Mul(gate, row, row)
		f32.Affine(gate, gate, slope*cubic, slope)
		f32.Mul(gate, gate, row)
		f32.Clamp(gate, gate, -30, 30)
		f32.SigmoidInPlace(gate)
		f32.Mul(row, row, gate)
	}
}

func (b *bert) addAndNormalize(state, update matrix, n norm) {
	for t, row := range state {
		f32.Add(row, row, update[t])
		f32.AddScalar(row, row, -f32.Mean(row))
		variance := f32.SumOfSquares(row) / float32(len(row))
		f32.Scale(row, row, float32(1/math.Sqrt(float64(variance+b.Epsilon))))
		f32.FMA(row, row, n.scale, n.shift)
	}
}
