name: digraph
start: end
nodes:
  end: {type: parallel, branches: [subgraph, 审批, _a_, "1.", "---", www.example.com], merge: start}
  subgraph:
    type: condition
    description: '"] --> x["y <b>bold</b> <br> &amp; #35; \N \n {a|b} \'
    next: [{when: 'note == "a|b" && n[0] < 2', to: start}]
  审批: {type: signal, description: "می\u200cخواهم 😀 é\nsecond line \e[2J \u202eevil"}
  _a_: {type: signal, description: "`code` **bold** __x__ é_y_é ~~no~~ [a](b) $$x^2$$ fa:fa-car a@example.com"}
  "1.": {type: signal, description: "%%{init: {'theme': 'dark'}}%% direction LR, style a fill:#f00; ﬂ°lt¶ß"}
  "---": {type: signal, description: "> quote"}
  www.example.com: {type: signal}
  start: {type: merge}
