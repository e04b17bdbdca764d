name: wordcount
input:
  type: object
  required: [texts]
  properties: {texts: {type: array, items: {type: string}}}
start: map
nodes:
  map: {type: parallel, each: "${texts}", as: text, branch: count, limit: 8, merge: gather}
  count: {type: action, action: words.count, with: {text: "${text}"}, set: {tally: "${result}"}}
  gather: {type: merge, collect: {tallies: "${tally}"}, next: reduce}
  reduce: {type: action, action: words.add, with: {tallies: "${tallies}"}, set: {total: "${result}"}, next: done}
  done: {type: end, output: "${total}"}
