sakurai:
  type: article
  title: Descriptor extraction on inherent creep strength of carbon steel by exhaustive search
  author: ["Sakurai, J.", "Demura, M.", "Mototake, Y.", "Okada, M.", "Yamazaki, M.", "Inoue, J."]
  date: 2021
  page-range: 98-108
  serial-number: { doi: 10.1080/27660400.2021.1951505 }
  parent:
    type: periodical
    title: "Science and Technology of Advanced Materials: Methods"
    volume: 1

# A title in brackets describes a work whose own title we have not seen.
p92:
  type: article
  title: "[Linear, generalised and boosted models of the creep life of modified P92 steels]"
  date: 2019
  serial-number: { doi: 10.1007/978-3-030-33904-3_50 }

sikka:
  type: article
  title: Heat-to-heat variation in creep properties of types 304 and 316 stainless steels
  author: "Sikka et al."
  date: 1975
  serial-number: { doi: 10.1115/1.3454303 }

idaho:
  type: misc
  title: Dataset of Creep Properties for Nuclear Structural Materials
  author: ["Lee, I.", "Merickel, J. W.", "Kombaiah, B.", "Tang, Y.", "Xu, F.", "Song, R.", "Vakanski, A."]
  url: https://github.com/avakanski/Dataset-of-Creep-Properties-for-Nuclear-Structural-Materials

miyazaki:
  type: article
  title: "[Heat-to-heat scatter in the creep life of type 304 steel]"
  author: [Miyazaki, Tanaka, Murata, Abe]
  date: 2002
  page-range: 1278-1286
  parent: { type: periodical, title: Journal of the Japan Institute of Metals, volume: 66 }

map:
  type: misc
  title: MAP_DATA_CREEP_RUPTURE
  author: ["Brun, F.", "Yoshida, T."]
  publisher: Materials Algorithms Project, University of Cambridge
