graph [
 directed 1
 node [ id 1 label "a" value 0 ]
 node [ id 2 label "b" value 1 ]
 edge [ source 1 target 2 value 3 ]
]
