package expr

import (
	"slices"
	"sync"
)

var catalogue struct {
	once      sync.Once
	functions []*Function
	byName    map[string]*Function
}

// Functions returns the catalogue, family by family.
func Functions() []*Function {
	catalogue.once.Do(func() {
		catalogue.functions = slices.Concat(
			inFamily("Arithmetic", arithmeticFunctions(), roundingFunctions(), numberFunctions()),
			inFamily("Math", mathFunctions()),
			inFamily("Comparison and null", comparisonFunctions(), nullFunctions()),
			inFamily("String", stringFunctions(), trimFunctions(), searchFunctions(), buildingFunctions(), characterFunctions()),
			inFamily("Regular expression", regexFunctions()),
			inFamily("Date and time", dateFunctions(), weekFunctions(), timeFunctions(), offsetFunctions()),
			inFamily(conversions, conversionFunctions()),
			inFamily("Formatting and validation", formatFunctions(), validationFunctions()),
			inFamily("Bitwise", bitFunctions()),
			inFamily("Raw", rawFunctions()),
			inFamily("Hash", hashFunctions()),
			inFamily("Run facts", factFunctions()),
		)
		catalogue.byName = make(map[string]*Function, len(catalogue.functions))
		for _, f := range catalogue.functions {
			catalogue.byName[f.Name] = f
		}
	})
	return catalogue.functions
}

const conversions = "Conversion"

func inFamily(family string, lists ...[]*Function) []*Function {
	functions := slices.Concat(lists...)
	for _, f := range functions {
		f.Family = family
	}
	return functions
}

// Lookup returns the function or operator of a name, or nil.
func Lookup(name string) *Function {
	Functions()
	return catalogue.byName[name]
}
