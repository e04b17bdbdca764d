name: writer
input:
  type: object
  required: [topic]
  properties:
    topic: {type: string}
    notes: {type: array, default: []}    # what the critic and the editor have asked for
stages: [writing, review, published, dropped]
start: write
nodes:
  write:
    type: action
    stage: writing
    action: writer.draft
    with: {topic: "${topic}", notes: "${notes}"}
    set: {draft: "${result}"}
    next: critique
  critique:
    type: action
    action: writer.critique
    with: {draft: "${draft}"}
    next:
      - {when: result != "" && size(notes) < 5, to: write, set: {notes: "${notes + [result]}"}}
      - {to: editor}
  editor:
    type: approval
    stage: review
    title: "Publish the piece on ${topic}?"
    with: {draft: "${draft}"}
    assignees: ["group:editors"]
    next: published
    on_reject:
      - {when: result.comment != "", to: write, set: {notes: "${notes + [result.comment]}"}}
      - {to: dropped}
  published: {type: end, stage: published, output: "${draft}"}
  dropped: {type: end, stage: dropped, status: rejected}
