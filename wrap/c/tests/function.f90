! Tunes and calls a Fortran function, and shows a failure's message.
module scaling
  implicit none
contains
  integer function scaled(inputs, knobs, outputs)
    double precision, intent(in) :: inputs(*), knobs(*)
    double precision, intent(out) :: outputs(*)
    outputs(1) = inputs(1)*knobs(1)
    outputs(2) = 10 - knobs(1)
    scaled = merge(3, 0, inputs(1) < 0)
  end function
end module

program caller
  use scaling
  use surtune
  implicit none
  character(*), parameter :: spec = &
    '{inputs: {x: {range: [0, 5]}}, knobs: {by: [1, 2]}, outputs: {y: {}, cost: {}}, minimize: cost}'
  type(surtune_app) :: app
  double precision :: outputs(2)
  integer :: code, source

  if (surtune_wrap('scaled', '1', spec, scaled, app) /= surtune_ok) error stop surtune_message()
  if (surtune_tune(app, 12, [3d0]) /= surtune_ok) error stop surtune_message()
  if (surtune_call(app, [3d0], outputs, source=source) /= surtune_ok) error stop surtune_message()
  print '(2(f3.1, 1x), i0)', outputs, source

  code = surtune_call(app, [-1d0], outputs)
  print '(i0, 1x, a)', code, surtune_message()
  if (surtune_close(app) /= surtune_ok) error stop surtune_message()
end program
