! The Fortran interface of libsurtune. surtune.h says what each function does.
! Compile this file with your own compiler, since module files are not portable.
module surtune
  use, intrinsic :: iso_c_binding
  implicit none
  private

  integer, parameter, public :: surtune_ok = 0, surtune_bad_call = 1, surtune_failed = 2, surtune_invalid = 3, &
    surtune_refused = 4, surtune_interrupted = 5, surtune_not_recorded = 6, surtune_forked = 7, surtune_fault = 8
  integer, parameter, public :: surtune_from_run = 0, surtune_from_surrogate = 1, surtune_from_cache = 2

  public :: surtune_function, surtune_message, surtune_wrap, surtune_open, surtune_call, surtune_gradient, &
    surtune_sweep, surtune_tune, surtune_close
  public :: surtune_blocks_open, surtune_blocks_next, surtune_blocks_report, surtune_blocks_close

  abstract interface
    ! A function to be wrapped. It gives 0 for success.
    integer function surtune_function(inputs, knobs, outputs)
      import :: c_double
      real(c_double), intent(in) :: inputs(*), knobs(*)
      real(c_double), intent(out) :: outputs(*)
    end function
  end interface

  type :: wrapped_function
    procedure(surtune_function), pointer, nopass :: run => null()
  end type

  type, public :: surtune_app
    private
    type(c_ptr) :: app = c_null_ptr
    type(wrapped_function), pointer :: wrapped => null()
  end type

  type, public :: surtune_blocks
    private
    type(c_ptr) :: blocks = c_null_ptr
  end type

  interface
    type(c_ptr) function c_message() bind(c, name='surtune_message')
      import
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    integer(c_int) function c_wrap(name, version, spec, lengths, run, data, app) bind(c, name='surtune_wrap')
      import
      character(kind=c_char), intent(in) :: name(*), version(*), spec(*)
      integer(c_int), intent(in), optional :: lengths(*)
      type(c_funptr), value :: run
      type(c_ptr), value :: data
      type(c_ptr), intent(out) :: app
    end function
    integer(c_int) function c_open(path, lengths, app) bind(c, name='surtune_open')
      import
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), intent(in), optional :: lengths(*)
      type(c_ptr), intent(out) :: app
    end function
    integer(c_int) function c_call(app, inputs, outputs, bounds, source) bind(c, name='surtune_call')
      import
      type(c_ptr), value :: app
      real(c_double), intent(in) :: inputs(*)
      real(c_double), intent(out) :: outputs(*)
      real(c_double), intent(out), optional :: bounds(*)
      integer(c_int), intent(out), optional :: source
    end function
    integer(c_int) function c_gradient(app, inputs, weights, outputs, gradient) bind(c, name='surtune_gradient')
      import
      type(c_ptr), value :: app
      real(c_double), intent(in) :: inputs(*), weights(*)
      real(c_double), intent(out) :: outputs(*), gradient(*)
    end function
    integer(c_int) function c_sweep(app, runs) bind(c, name='surtune_sweep')
      import
      type(c_ptr), value :: app
      integer(c_int), value :: runs
    end function
    integer(c_int) function c_tune(app, trials, inputs) bind(c, name='surtune_tune')
      import
      type(c_ptr), value :: app
      integer(c_int), value :: trials
      real(c_double), intent(in), optional :: inputs(*)
    end function
    integer(c_int) function c_close(app) bind(c, name='surtune_close')
      import
      type(c_ptr), value :: app
    end function
    integer(c_int) function c_blocks_open(name, version, spec, lengths, inputs, blocks) &
        bind(c, name='surtune_blocks_open')
      import
      character(kind=c_char), intent(in) :: name(*), version(*), spec(*)
      integer(c_int), intent(in), optional :: lengths(*)
      real(c_double), intent(in), optional :: inputs(*)
      type(c_ptr), intent(out) :: blocks
    end function
    integer(c_int) function c_blocks_next(blocks, knobs) bind(c, name='surtune_blocks_next')
      import
      type(c_ptr), value :: blocks
      real(c_double), intent(out) :: knobs(*)
    end function
    integer(c_int) function c_blocks_report(blocks, outputs, redo) bind(c, name='surtune_blocks_report')
      import
      type(c_ptr), value :: blocks
      real(c_double), intent(in), optional :: outputs(*)
      integer(c_int), intent(out) :: redo
    end function
    integer(c_int) function c_blocks_close(blocks) bind(c, name='surtune_blocks_close')
      import
      type(c_ptr), value :: blocks
    end function
  end interface

contains

  pure function c_text(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: c_text
    c_text = trim(text)//c_null_char
  end function

  function surtune_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    type(c_ptr) :: text

    text = c_message()
    call c_f_pointer(text, letters, [c_strlen(text)])
    allocate (character(size(letters)) :: message)
    message = transfer(letters, message)
  end function

  recursive integer(c_int) function run_wrapped(inputs, knobs, outputs, data) bind(c, name='')
    real(c_double), intent(in) :: inputs(*), knobs(*)
    real(c_double), intent(inout) :: outputs(*)
    type(c_ptr), value :: data
    type(wrapped_function), pointer :: wrapped
    procedure(surtune_function), pointer :: run

    call c_f_pointer(data, wrapped)
    run => wrapped%run
    run_wrapped = run(inputs, knobs, outputs)
  end function

  integer function surtune_wrap(name, version, spec, run, app, lengths)
    character(*), intent(in) :: name, version, spec
    procedure(surtune_function) :: run
    type(surtune_app), intent(out) :: app
    integer(c_int), intent(in), optional :: lengths(*)

    allocate (app%wrapped)
    app%wrapped%run => run
    surtune_wrap = c_wrap(c_text(name), c_text(version), c_text(spec), lengths, c_funloc(run_wrapped), &
      c_loc(app%wrapped), app%app)
    if (surtune_wrap /= surtune_ok) deallocate (app%wrapped)
  end function

  integer function surtune_open(path, app, lengths)
    character(*), intent(in) :: path
    type(surtune_app), intent(out) :: app
    integer(c_int), intent(in), optional :: lengths(*)
    surtune_open = c_open(c_text(path), lengths, app%app)
  end function

  recursive integer function surtune_call(app, inputs, outputs, bounds, source)
    type(surtune_app), intent(in) :: app
    real(c_double), intent(in) :: inputs(*)
    real(c_double), intent(out) :: outputs(*)
    real(c_double), intent(out), optional :: bounds(*)
    integer(c_int), intent(out), optional :: source
    surtune_call = c_call(app%app, inputs, outputs, bounds, source)
  end function

  integer function surtune_gradient(app, inputs, weights, outputs, gradient)
    type(surtune_app), intent(in) :: app
    real(c_double), intent(in) :: inputs(*), weights(*)
    real(c_double), intent(out) :: outputs(*), gradient(*)
    surtune_gradient = c_gradient(app%app, inputs, weights, outputs, gradient)
  end function

  integer function surtune_sweep(app, runs)
    type(surtune_app), intent(in) :: app
    integer, intent(in) :: runs
    surtune_sweep = c_sweep(app%app, int(runs, c_int))
  end function

  integer function surtune_tune(app, trials, inputs)
    type(surtune_app), intent(in) :: app
    integer, intent(in) :: trials
    real(c_double), intent(in), optional :: inputs(*)
    surtune_tune = c_tune(app%app, int(trials, c_int), inputs)
  end function

  integer function surtune_close(app)
    type(surtune_app), intent(inout) :: app

    surtune_close = c_close(app%app)
    app%app = c_null_ptr
    if (associated(app%wrapped)) deallocate (app%wrapped)
  end function

  integer function surtune_blocks_open(name, version, spec, blocks, inputs, lengths)
    character(*), intent(in) :: name, version, spec
    type(surtune_blocks), intent(out) :: blocks
    real(c_double), intent(in), optional :: inputs(*)
    integer(c_int), intent(in), optional :: lengths(*)
    surtune_blocks_open = c_blocks_open(c_text(name), c_text(version), c_text(spec), lengths, inputs, blocks%blocks)
  end function

  integer function surtune_blocks_next(blocks, knobs)
    type(surtune_blocks), intent(in) :: blocks
    real(c_double), intent(out) :: knobs(*)
    surtune_blocks_next = c_blocks_next(blocks%blocks, knobs)
  end function

  integer function surtune_blocks_report(blocks, redo, outputs)
    type(surtune_blocks), intent(in) :: blocks
    logical, intent(out) :: redo
    real(c_double), intent(in), optional :: outputs(*)
    integer(c_int) :: again

    again = 0
    surtune_blocks_report = c_blocks_report(blocks%blocks, outputs, again)
    redo = again /= 0
  end function

  integer function surtune_blocks_close(blocks)
    type(surtune_blocks), intent(inout) :: blocks

    surtune_blocks_close = c_blocks_close(blocks%blocks)
    blocks%blocks = c_null_ptr
  end function
end module
