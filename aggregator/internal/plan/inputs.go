package plan

import "daybreak/internal/frame"

// Input is the columns of a table that one scan uses.
type Input struct {
	Table     frame.TableID
	Positions []int
	Columns   []frame.Column
}

// Inputs lists what an optimized plan reads.
func (p *Plan) Inputs() (inputs []Input) {
	var visit func(Node)
	visit = func(n Node) {
		switch n := n.(type) {
		case *Recompute:
			Walk(n.Plan.Root, visit)
		case *Scan:
			input := Input{Table: n.Table}
			for _, column := range With(n.Out, n.Conds...) {
				input.Positions = append(input.Positions, column-n.First)
				input.Columns = append(input.Columns, frame.Column{Name: p.Names[column], Type: p.Types[column]})
			}
			inputs = append(inputs, input)
		}
	}
	Walk(p.Root, visit)
	return inputs
}
