// The layout of the paper, and its access to what the notebooks exported.

#let exported = json(bytes(sys.inputs.values))

// The values that a notebook exported, by its two-digit number.
#let get-values(number) = exported.at(number)

// A table from rows of strings, header first.
#let format-table(rows, columns: auto, align: (x, _) => if x == 0 { left } else { right }) = {
  set text(size: 9pt)
  set par(justify: false)
  table(
    columns: if columns == auto { rows.first().len() } else { columns },
    align: align,
    stroke: none,
    inset: (x: 5pt, y: 3.5pt),
    table.hline(stroke: 0.7pt),
    table.header(..rows.first().map(strong)),
    table.hline(stroke: 0.4pt),
    ..rows.slice(1).flatten(),
    table.hline(stroke: 0.7pt),
  )
}

// A figure that a notebook saved, by its path in figures/ without the suffix.
#let insert-figure(path, width: 100%, caption) = figure(
  image("/figures/" + path + ".pdf", width: width),
  caption: caption,
  placement: auto,
)

#let apply-style(title: none, abstract: none, body) = {
  set document(title: title, date: none)
  set page(paper: "a4", margin: (x: 2.3cm, y: 2.3cm), numbering: "1")
  set text(size: 10.5pt, lang: "en", region: "gb")
  set par(justify: true)
  set heading(numbering: "1.")
  set math.equation(numbering: "(1)")
  show heading: set text(size: 12pt)
  show heading: set block(above: 1.4em, below: 0.8em)
  show figure.caption: caption => align(left, text(size: 9pt, caption))
  show figure.where(kind: table): set figure.caption(position: top)
  show link: set text(fill: rgb("#0072B2"))

  align(center, par(justify: false, text(size: 17pt, weight: "bold", title)))
  align(center, emph[The creep-select compendium])
  pad(x: 1cm, y: 0.3cm, text(size: 9.5pt)[*Abstract.* #abstract])
  body
}
